"""Counts the nodes of a text or a message without reading them, so that one past the limit costs little.

Each count is only as exact as the limit needs: no less than the true number, and over the limit only if
that is.
"""

import re

from graphdot import limits
from graphdot.protobuf.schema import Proto, message_type

# `{},` in a list, or `=A()` in ONNX's syntax.
SHORTEST_NODE = 3

STRING_OR_COMMENT = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|(?:\#|//)[^\r\n]*+"""
_BRACKETS = r"{}<>\[\]"
_SKIPPED_NESTING = 8


def count_in_message(message: Proto) -> int:
    schema = message_type(message.DESCRIPTOR.full_name).schema
    count, pending = 0, [message]
    while pending and count <= limits.MAX_NODES:
        message = pending.pop()
        type_name = message.DESCRIPTOR.full_name
        for name in schema.leading_to_nodes.get(type_name, ()):
            inner = getattr(message, name)
            pending += [inner] if hasattr(inner, "DESCRIPTOR") else inner
        nodes = getattr(message, schema.nodes[type_name]) if type_name in schema.nodes else ()
        count += len(nodes)
        if nodes and hasattr(nodes[0], "attribute") and count <= limits.MAX_NODES:
            pending += _subgraphs(nodes)
    return count


def count_in_protobuf_text(text: str, field: str = "node") -> int:
    """`field` is the name of the field that holds nodes. TensorFlow's functions add `_def` to it."""
    head = rf"{field}(?:_def)?\s*+:?\s*+"
    if "[" in text:
        # One pass both counts the heads and shows whether any opens a list.
        brackets = re.findall(rf"{head}(\[?)", text)
        most = text.count("{") + text.count("<") if "[" in brackets else len(brackets)
    else:
        most = text.count(field)
    return most if most <= limits.MAX_NODES else _count_values(text, rf"(?<!\w){head}", field[0])


def count_in_json(text: str) -> int:
    most = text.count("{")
    return most if most <= limits.MAX_NODES else _count_values(text, r'"node"\s*+:\s*+', '"')


def _subgraphs(nodes: Proto) -> list[Proto]:
    found: list[Proto] = []
    for node in nodes:
        for attribute in node.attribute:
            found += [attribute.g] if attribute.HasField("g") else attribute.graphs
    return found


def _count_values(text: str, head: str, initial: str) -> int:
    """The messages, alone or in a list, that follow the pattern `head`, which starts with `initial`."""
    outside_lists, inside_lists = (
        re.compile(rf"(?:{_uncounted(head, initial, brackets)})*+({head})?([{_BRACKETS}])")
        for brackets in ("", _BRACKETS)
    )
    rest_without_nodes = _rest_without_nodes(head, initial)
    # For each bracket that is open, from the outermost list of nodes inwards: whether it is such a list's.
    open_brackets: list[bool] = []
    count = position = 0
    while count <= limits.MAX_NODES:
        match = (inside_lists if open_brackets else outside_lists).match(text, position)
        if not match:
            break
        follows_head, bracket = match.groups()
        position = match.end()
        if bracket in "}>]":
            open_brackets.pop()
        elif bracket == "[":
            open_brackets.append(bool(follows_head))
        elif open_brackets:
            count += bool(follows_head) or open_brackets[-1]
            if rest := rest_without_nodes.match(text, position):
                position = rest.end()
            else:
                open_brackets.append(False)
        else:
            count += 1
    return count


def _uncounted(head: str, initial: str, brackets: str) -> str:
    """A pattern for a string, a comment, or other text with none of `brackets` and no node's head."""
    plain = rf"""[^"'\#/{initial}{brackets}]++"""
    return rf"{plain}|(?!{head}[{{<\[])(?:{STRING_OR_COMMENT}|[/{initial}])"


def _rest_without_nodes(head: str, initial: str) -> re.Pattern[str]:
    """Takes the rest of an ordinary node in one step, rather than bracket by bracket."""
    rest = "(?!)"
    for _ in range(_SKIPPED_NESTING):
        rest = rf"(?:{_uncounted(head, initial, _BRACKETS)}|[{{<\[]{rest})*+[}}>\]]"
    return re.compile(rest)
