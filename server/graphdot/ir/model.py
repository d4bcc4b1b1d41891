"""`Model` is defined beside `Graph`, since each refers to the other."""

from graphdot.ir.graph import Model

__all__ = ["Model"]
