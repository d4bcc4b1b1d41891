"""Imports the protocol's 550 classes without generating their methods, which is half of the server's start.

Each class is finished by attrs when it is first made or looked into. A session uses about a quarter of them.
"""

import importlib
import sys
import threading
from typing import Any

import attrs

_define = attrs.define
_lock = threading.RLock()


class _Unfinished:
    """Stands in for an attribute that attrs has yet to give a class."""

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        self._name = name
        self._namespace = namespace

    def __get__(self, instance: object, owner: type) -> Any:
        with _lock:
            if vars(owner)[self._name] is self:
                _finish(owner, self._namespace)
        return getattr(owner if instance is None else instance, self._name)


def import_protocol_types() -> None:
    """Does nothing if they are imported already."""
    if "lsprotocol.types" in sys.modules:
        return
    attrs.define = _deferred  # type: ignore[assignment]
    try:
        importlib.import_module("lsprotocol.types")
    finally:
        attrs.define = _define
    # The first converter would otherwise look into every class, for what `_finish` does.
    importlib.import_module("lsprotocol._hooks")._resolved_forward_references = True  # type: ignore[attr-defined]


def _deferred(cls: type) -> type:
    namespace = {name: value for name, value in vars(cls).items() if name not in ("__dict__", "__weakref__")}
    for name in ("__init__", "__attrs_attrs__"):
        setattr(cls, name, _Unfinished(name, namespace))
    return cls


def _finish(cls: type, namespace: dict[str, Any]) -> None:
    """Works on a copy, so that no other thread meets a class that is half made."""
    made = _define(type(cls.__name__, (), namespace), slots=False)
    attrs.resolve_types(made, sys.modules["lsprotocol.types"].ALL_TYPES_MAP, {})
    for name in namespace.keys() - vars(made).keys():
        delattr(cls, name)
    for name in sorted(vars(made).keys() - {"__dict__", "__weakref__"}, key="__init__".__eq__):
        setattr(cls, name, vars(made)[name])
