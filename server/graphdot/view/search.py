"""Finds nodes and declared values anywhere in a model."""

import re
from collections.abc import Callable
from typing import TypedDict

from graphdot.errors import InvalidOption
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.types import ValueType, format_shape

_Test = Callable[[Graph, Member], object]

# A regular expression may hold spaces, and ends at a slash that ends a word.
_TERM = re.compile(r"/(?P<pattern>.+?)/(?=\s|$)|(?P<word>\S+)")
_DIM_SEPARATOR = re.compile(r"[×,]|(?<=[\d?*])x|x(?=[\d?*])")


class Hit(TypedDict):
    key: str
    graph: str
    label: str
    detail: str


class SearchResult(TypedDict):
    total: int
    hits: list[Hit]


def search(analysis: Analysis, query: str, limit: int = 100) -> SearchResult:
    """What passes every term of `query`: exact names first, then exact op types, and constants last."""
    terms = sorted(_TERM.finditer(query), key=lambda term: term[0].startswith(("attr:", "shape:")))
    tests = [_test(analysis, term["pattern"], term["word"]) for term in terms]
    found: list[tuple[Graph, Member]] = []
    for graph in analysis.model.graphs if tests else ():
        members = [*graph.inputs, *graph.nodes, *graph.initializers]
        members += [member for member in graph.declared if member.role == "output"]
        for test in tests:
            members = [member for member in members if test(graph, member)]
        found += [(graph, member) for member in members]
    exact = query.strip().casefold()

    def rank(hit: tuple[Graph, Member]) -> tuple[bool, ...]:
        member = hit[1]
        constant = member.constant is not None
        return (member.label.casefold() != exact, member.what.casefold() != exact, constant)

    found.sort(key=rank)
    return {"total": len(found), "hits": [_hit(analysis, graph, member) for graph, member in found[:limit]]}


def _test(analysis: Analysis, pattern: str | None, word: str | None) -> _Test:
    if word is None:
        try:
            find = re.compile(pattern or "", re.IGNORECASE).search
        except re.error as error:
            raise InvalidOption(f"query: /{pattern}/ is not a regular expression: {error}") from None
        return lambda _, member: any(map(find, _names(member)))
    word = word.casefold()
    kind, _, rest = word.partition(":")
    if kind == "op" and rest:
        return lambda _, member: rest in member.what.casefold()
    if kind == "attr" and rest:
        name, _, value = rest.partition("=")
        return lambda _, member: isinstance(member, Node) and _has_attribute(member, name, value)
    if kind == "shape" and rest:
        dims = [] if rest == "scalar" else _DIM_SEPARATOR.split(rest.strip("[]()"))
        return lambda graph, member: any(_has_shape(found, dims) for found in _types(analysis, graph, member))
    return lambda _, member: word in "\n".join(_names(member)).casefold()


def _has_attribute(node: Node, name: str, value: str) -> bool:
    described = {key.casefold(): attribute for key, attribute in node.attributes.items()}
    if name == "device" and node.device:
        return value in node.device.casefold()
    if name not in described:
        return False
    text = described[name].describe().casefold().replace(" ", "")
    is_number = described[name].kind in ("int", "float")
    return not value or (value == text if is_number else value in text)


def _has_shape(found: ValueType, dims: list[str]) -> bool:
    """`*` is any size, and `?` any that is not a number."""
    shape = (found.element or found).shape
    if shape is None or len(shape) != len(dims):
        return False
    return all(
        wanted in ("*", str(dim).casefold()) or (wanted == "?" and not isinstance(dim, int))
        for wanted, dim in zip(dims, shape, strict=True)
    )


def _hit(analysis: Analysis, graph: Graph, member: Member) -> Hit:
    shape = next((format_shape(found.shape) for found in _types(analysis, graph, member)), "")
    detail = [member.what, shape, f"in {graph.name or graph.id}" if graph.id else ""]
    return {
        "key": graph.keys[member],
        "graph": graph.id,
        "label": member.label,
        "detail": " · ".join(filter(None, detail)),
    }


def _types(analysis: Analysis, graph: Graph, member: Member) -> tuple[ValueType, ...]:
    if isinstance(member, Declared):
        return (analysis.declared_type(graph, member),)
    return analysis.output_types(graph, member)


def _names(member: Member) -> tuple[str, ...]:
    return (member.name, member.op, *member.defines) if isinstance(member, Node) else (member.name,)
