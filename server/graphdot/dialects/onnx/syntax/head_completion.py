"""What belongs around a graph's nodes in ONNX's textual syntax: a header's keys, and types."""

from collections.abc import Mapping
from typing import Literal

from graphdot.dialects.onnx.signatures import newest_opset
from graphdot.dialects.onnx.syntax.literals import TYPE_KEYWORDS
from graphdot.dialects.onnx.syntax.tokens import Tokens
from graphdot.protobuf.completion import Word

# What an open bracket holds.
_Holds = Literal["header", "inputs", "outputs", "values", "other"]

# Runtimes lag behind the format, so a new model starts from versions that all current ones load.
_IR_VERSION = 10
_OPSET = 21
_GRAPH = "${1:name} (${2:float[N] x}) => (${3:float[N] y}) {\n\t$0\n}"
TYPES = dict.fromkeys(["float", "int64", *sorted(TYPE_KEYWORDS - {"float", "int64", "undefined"})], Word())
_MODEL_KEYS = (
    "ir_version opset_import producer_name producer_version domain model_version doc_string metadata_props"
)
_FUNCTION_KEYS = "domain opset_import doc_string overload"


def head_words(before: str, is_whole: bool) -> Mapping[str, Word] | None:
    """For the place after `before`, which `is_whole` if it starts the file. None among nodes."""
    tokens = Tokens(before)
    opened: list[tuple[str, _Holds]] = []
    closed: _Holds = "other"
    last = ""
    has_graph = not is_whole
    # Whether an op's name and inputs may be what follows.
    in_node = False
    while tokens.kind != "end":
        text = tokens.text
        if text in ("(", "<", "[", "{"):
            opened.append((text, _held(text, last, opened, closed, in_node)))
        elif text in (")", ">", "]", "}") and opened:
            closed = opened.pop()[1]
        in_node = text == "=" or (in_node and text != "}")
        has_graph = has_graph or text == "{"
        last = text
        tokens.advance()
    if not opened:
        # With the start of the text out of sight, only a brace in the margin shows that a graph has ended.
        is_outside = is_whole or before.rstrip().endswith("\n}")
        return _definitions(last, has_graph) if is_outside else None
    bracket, holds = opened[-1]
    if holds == "other":
        return None
    if last not in (bracket, ","):
        return {}
    if holds != "header":
        return TYPES
    return dict.fromkeys((_FUNCTION_KEYS if has_graph else _MODEL_KEYS).split(), Word())


def _held(bracket: str, last: str, opened: list[tuple[str, _Holds]], closed: _Holds, in_node: bool) -> _Holds:
    around, around_holds = opened[-1] if opened else ("", "other")
    if bracket == "<" and last == ")":
        return "values" if closed == "outputs" else "other"
    if bracket == "<":
        return "header" if not around and last in ("", "}") else "other"
    if bracket != "(":
        return "other"
    if last == "=>":
        return "outputs"
    is_signature = around == "<" or (not around and not in_node)
    return "inputs" if is_signature or (last in TYPE_KEYWORDS and around_holds != "other") else "other"


def _definitions(last: str, has_graph: bool) -> Mapping[str, Word]:
    opsets = f'opset_import: ["" : {min(_OPSET, newest_opset(""))}]'
    graph = {"graph": Word("a signature and a body", template=_GRAPH)}
    if last == "":
        header = f"<ir_version: {_IR_VERSION}, {opsets}>\n"
        return {"model": Word("a header and a graph", template=header + _GRAPH), **graph}
    if last == "}":
        function = f'<domain: "${{1:local}}", {opsets}>\n${{2:name}} (${{3:x}}) => (${{4:y}}) {{\n\t$0\n}}'
        return {"function": Word("a header and a body", template=function)}
    return graph if last == ">" and not has_graph else {}
