"""Finds the inputs, and the outputs, that are alike: `past.0.key`, `past.0.value`, `past.1.key`."""

import re
from collections.abc import Sequence

from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node

_MIN_MEMBERS = 4
_NUMBER = re.compile(r"\d+")


def bundles(graph: Graph, ends: Sequence[int]) -> list[tuple[str, list[int]]]:
    """The name and the positions of each. Members agree up to their first number, and in dtype and rank."""
    found: dict[tuple[object, ...], list[int]] = {}
    for at in ends if len(ends) >= _MIN_MEMBERS else ():
        member = graph.wiring.members[at]
        if number := _NUMBER.search(member.name):
            types = [member.type] if isinstance(member, Declared) else member.stated_types(graph)
            kinds = [(each.dtype, each.shape and len(each.shape)) for each in types]
            found.setdefault((member.name[: number.start()], is_input(member), *kinds), []).append(at)
    return [
        (str(kind[0]).rstrip("._/:-[ ") or ("inputs" if kind[1] else "outputs"), positions)
        for kind, positions in found.items()
        if len(positions) >= _MIN_MEMBERS
    ]


def patterns(names: Sequence[str]) -> list[str]:
    """Such as `past.*.key`."""
    return list(dict.fromkeys(_NUMBER.sub("*", name) for name in names))


def is_input(member: Member) -> bool:
    return member.info.is_input or (isinstance(member, Declared) and member.role == "input")


def is_interface(member: Member) -> bool:
    if isinstance(member, Node):
        return member.info.is_input or member.info.is_output
    return isinstance(member, Declared) and member.role in ("input", "output")
