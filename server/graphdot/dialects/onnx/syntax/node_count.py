"""Counts the nodes of a text in ONNX's syntax, only as exactly as the limit needs."""

import re

from graphdot import limits
from graphdot.protobuf.node_count import STRING_OR_COMMENT

_TYPE_CONSTRUCTOR = r"\b(?:seq|optional|map|sparse_tensor|opaque)\s*+\("
_NEXT_PARENTHESIS = (
    rf"""(?:[^"'\#/(=som]++|{STRING_OR_COMMENT}|{_TYPE_CONSTRUCTOR}|=(?!>)|[/som])*+(\(|=>|\Z)"""
)


def count_nodes(text: str) -> int:
    """A node has one pair of parentheses. A graph's signature, `(…) => (…)`, has two that are no node's."""
    if (most := text.count("(")) <= limits.MAX_NODES:
        return most
    count = 0
    for match in re.finditer(_NEXT_PARENTHESIS, text):
        count += {"(": 1, "=>": -2, "": 0}[match[1]]
        # One of them may be a signature's, whose arrow is yet to come.
        if count > limits.MAX_NODES + 1:
            break
    return count
