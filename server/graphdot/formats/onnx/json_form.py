"""ONNX models saved as JSON."""

import json
import re

from google.protobuf import json_format

from graphdot.errors import NotAGraph, UnreadableFile
from graphdot.limits import MAX_NESTING
from graphdot.syntax.schema import Proto, message_type

# Test suites put comment lines around their models. No JSON string can span lines, so this is safe.
_COMMENT_LINE = re.compile(r"^[ \t\ufeff]*//.*|\A\ufeff", re.M)


def parse_json_model(text: str) -> Proto:
    try:
        data = json.loads(_COMMENT_LINE.sub("", text))
    except json.JSONDecodeError as error:
        raise UnreadableFile(f"it is not valid JSON: {error.msg} on line {error.lineno}") from None
    except (RecursionError, ValueError):
        raise UnreadableFile(
            f"its JSON is nested more than {MAX_NESTING} deep, or holds an endless number"
        ) from None
    graph = data.get("graph")
    if not isinstance(graph, dict) or not ("node" in graph or {"irVersion", "ir_version"} & data.keys()):
        raise NotAGraph("it is JSON, but not an ONNX model: it has no 'graph' of nodes")
    try:
        return json_format.ParseDict(data, message_type("onnx.ModelProto").new(), ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError, ValueError) as error:
        raise UnreadableFile(
            f"its JSON does not fit ONNX's schema: {' '.join(str(error).split())[:300]}"
        ) from None
