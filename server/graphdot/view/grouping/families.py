"""Gathers siblings whose names start alike, such as `conv2_a` and `conv2_b` under `conv2`."""

import os
import re

from graphdot.view.grouping.flow import Siblings
from graphdot.view.grouping.names import Names
from graphdot.view.groups import Child, Group

# More siblings than this are worth sorting into families, if their names allow it.
_THRESHOLD = 16
_WORD = re.compile(r"[_.]*[^_.]+")


def families(group: Group, siblings: Siblings, names: Names) -> list[Child] | None:
    """The new children; None unless that halves them, and makes no cycle."""
    children = siblings.children
    if len(children) <= _THRESHOLD:
        return None
    own = [names.of(child, group.depth) for child in children]
    shared = len(_WORD.findall(group.label)) if group.kind == "family" else 0
    buckets: dict[str, list[int]] = {}
    named = set()
    for n, name in enumerate(own):
        words = _WORD.findall(name)
        # In `block_3_expand`, the number is part of the family's name.
        length = shared + 1
        if len(words) > length and _is_number(words[length]) and not words[shared][-1].isdigit():
            length += 1
        if len(words) > length:
            stem = "".join(words[:length])
            buckets.setdefault(stem, []).append(n)
            if not all(map(_is_number, words[length:])):
                named.add(stem)
    # `dense_1` and `dense_2` are of one kind, which does not make them one part.
    buckets = {stem: found for stem, found in buckets.items() if len(found) > 1 and stem in named}
    # Nor is a family to be taken for a sibling's scope: the sibling of that name joins it.
    for n, name in enumerate(own):
        if name in buckets:
            buckets[name] = sorted([*buckets[name], n])
    head = list(range(len(children)))
    for found in buckets.values():
        for n in found:
            head[n] = found[0]
    if not 1 < len(set(head)) <= len(head) // 2 or siblings.has_cycle(head):
        return None
    above = group.path.rpartition("/")[0] if group.kind == "family" else group.path
    made = {}
    for found in buckets.values():
        stem = "".join(os.path.commonprefix([_WORD.findall(own[n]) for n in found]))  # noqa: RUF071 - of words
        path = f"{above}/{stem}".lstrip("/")
        key = f"{siblings.flow.folding.graph.id}|family|{path}{group.key_suffix}"
        made[found[0]] = family = group.gather("family", stem, [children[n] for n in found], key)
        family.path = family.stated_path = path
    return [made.get(n, child) for n, child in enumerate(children) if head[n] == n]


def _is_number(word: str) -> bool:
    return word.strip("_.").isdigit()
