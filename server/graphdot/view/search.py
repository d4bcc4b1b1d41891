"""Finds nodes and declared values anywhere in a model."""

import re
import string
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import TypedDict

from graphdot.errors import InvalidOption, NodeNotFound
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.types import ValueType, format_shape, short_dtype

_Test = Callable[[Graph, Member], object]

# A regular expression may hold spaces, and ends at a slash that ends a word.
_TERM = re.compile(r"/(?P<pattern>.+?)/(?=\s|$)|(?P<word>\S+)")
_TYPE_TERMS = ("shape:", "dtype:")
_PREFIXES = ("op:", "attr:", "between:", *_TYPE_TERMS)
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
    found = matches(analysis, query)
    return {"total": len(found), "hits": [member_hit(analysis, *hit) for hit in found[:limit]]}


def needs_types(query: str) -> bool:
    """Whether inference may change what it finds."""
    return any(term[0].casefold().startswith(_TYPE_TERMS) for term in _TERM.finditer(query))


def plain_words(query: str) -> list[str]:
    """Its words in lower case, or none if it has a term of another kind."""
    words = [(term["word"] or "").casefold() for term in _TERM.finditer(query)]
    return words if all(word and not word.startswith(_PREFIXES) for word in words) else []


def matches(analysis: Analysis, query: str) -> list[tuple[Graph, Member]]:
    """What passes every term of `query`: exact names first, then exact op types, and constants last."""
    terms = sorted(_TERM.finditer(query), key=lambda term: term[0].startswith(("attr:", *_TYPE_TERMS)))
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

    return sorted(found, key=rank)


def _test(analysis: Analysis, pattern: str | None, word: str | None) -> _Test:
    if word is None:
        try:
            find = re.compile(pattern or "", re.IGNORECASE).search
        except re.error as error:
            raise InvalidOption(f"query: /{pattern}/ is not a regular expression: {error}") from None
        return lambda _, member: any(map(find, _names(member)))
    if word.casefold().startswith("between:"):
        on_the_way = _between(analysis.model, word.partition(":")[2])
        return lambda _, member: member in on_the_way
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
    if kind == "dtype" and rest:
        return lambda graph, member: any(_has_dtype(found, rest) for found in _types(analysis, graph, member))
    return lambda _, member: word in "\n".join(_names(member)).casefold()


def _between(model: Model, ends: str) -> set[Node]:
    """In every graph that has both ends. Their names may have commas of their own."""
    pairs = [(ends[:at], ends[at + 1 :]) for at in range(1, len(ends) - 1) if ends[at] == ","]
    if not pairs:
        raise InvalidOption("query: between takes two names, as in between:A,B")
    paths = []
    for graph, (start, end) in product(model.graphs, pairs):
        with suppress(NodeNotFound):
            paths.append(graph.between(start, end))
    if paths:
        return {node for nodes in paths for node in nodes}
    unknown = [name for name in pairs[0] if not any(_has_member(graph, name) for graph in model.graphs)]
    cause = f"nothing is named {unknown[0]!r}" if unknown else "the two are in different graphs"
    raise NodeNotFound(f"query: between:{ends}: {cause}")


def _has_member(graph: Graph, name: str) -> bool:
    try:
        graph.member(name)
    except NodeNotFound:
        return False
    return True


def _has_dtype(found: ValueType, wanted: str) -> bool:
    """By its name, its short name, or its family: `float` is any of float16, float32 and so on."""
    if found.element and _has_dtype(found.element, wanted):
        return True
    dtype = found.dtype or ""
    sized = dtype.partition("_")[0]
    return wanted in (dtype, short_dtype(dtype), sized, sized.rstrip(string.digits))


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


def hit_detail(analysis: Analysis, graph: Graph, member: Member) -> str:
    """`Conv · 1×8×28×28 · in body`"""
    shape = next((format_shape(found.shape) for found in _types(analysis, graph, member)), "")
    return " · ".join(filter(None, [member.what, shape, where(graph)]))


def where(graph: Graph) -> str:
    return f"in {graph.name or graph.id}" if graph.id else ""


def member_hit(analysis: Analysis, graph: Graph, member: Member) -> Hit:
    detail = hit_detail(analysis, graph, member)
    return {"key": graph.keys[member], "graph": graph.id, "label": member.label, "detail": detail}


def _types(analysis: Analysis, graph: Graph, member: Member) -> tuple[ValueType, ...]:
    if isinstance(member, Declared):
        return (analysis.declared_type(graph, member),)
    return analysis.output_types(graph, member)


def _names(member: Member) -> tuple[str, ...]:
    return (member.name, member.op, *member.defines) if isinstance(member, Node) else (member.name,)
