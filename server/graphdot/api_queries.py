"""The Python API that asks about a model's nodes, shapes and weights. It imports on first use."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from graphdot.api import load
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Node

if TYPE_CHECKING:
    from graphdot.analysis.inferred import Shapes
    from graphdot.analysis.tensors.report import Weight
    from graphdot.ir.elements import Array
    from graphdot.source.report import SourceLine

_InputShapes = Mapping[str, str | Sequence[int | None]]


def find(
    source: object,
    query: str,
    *,
    input_shapes: _InputShapes | None = None,
    dims: Mapping[str, int] | None = None,
) -> list[Node | Declared]:
    """The nodes, inputs, outputs and weights of every graph that match, as in the preview's search."""
    from graphdot.view.search import matches, needs_types

    analysis = _inferred(source, input_shapes, dims) if needs_types(query) else Analysis(load(source))
    return [member for _, member in matches(analysis, query) if isinstance(member, Node | Declared)]


def shapes(
    source: object, *, input_shapes: _InputShapes | None = None, dims: Mapping[str, int] | None = None
) -> Shapes:
    """The inferred dtype and shape of every tensor. `input_shapes` and `dims` pin free sizes."""
    from graphdot.analysis.inferred import Shapes

    return Shapes(_inferred(source, input_shapes, dims))


def weights(source: object, *, progress: Callable[[int, int], None] | None = None) -> list[Weight]:
    """What each stored tensor holds, in file order. `progress` takes the bytes done, and those in all."""
    from graphdot.analysis.tensors.report import weight_of
    from graphdot.analysis.tensors.survey import survey

    return [weight_of(each) for each in survey(load(source), progress=progress)]


def read_weight(source: object, name: str, graph: Graph | None = None) -> Array:
    """One stored tensor as a NumPy array. Without a `graph`, the first that has the name is meant."""
    from graphdot.analysis.tensors.arrays import read_array
    from graphdot.analysis.tensors.stored import stored_named

    return read_array(stored_named([graph] if graph else load(source).graphs, name))


def source_lines(
    source: object,
    *,
    roots: Sequence[str | os.PathLike[str]] = (),
    path_map: Mapping[str, str | os.PathLike[str]] | None = None,
    input_shapes: _InputShapes | None = None,
    dims: Mapping[str, int] | None = None,
) -> list[SourceLine]:
    """The lines of Python that made a model, each with its place now, its nodes, shapes and cost.

    Their files are looked for under `roots`, by default the current folder, and in this environment.
    """
    from graphdot.source import report
    from graphdot.source.finder import search_places
    from graphdot.source.locator import Locator

    folders = [roots] if isinstance(roots, str | os.PathLike) else roots
    locator = Locator(search_places(folders, path_map or {}))
    return report.source_lines(_inferred(source, input_shapes, dims), locator)


def _inferred(source: object, input_shapes: _InputShapes | None, dims: Mapping[str, int] | None) -> Analysis:
    from graphdot.analysis.analyse import analyse
    from graphdot.inference.pins import Pins

    return analyse(load(source), pins=Pins.parse(input_shapes or {}, dims or {}))
