"""ONNX models saved as JSON."""

import json
import re

from google.protobuf import json_format

from graphdot.dialects.onnx.schema import message_type
from graphdot.errors import NotAGraph, UnreadableFile
from graphdot.limits import MAX_NESTING, too_deep
from graphdot.protobuf.schema import Proto
from graphdot.text.wording import cut_middle

# Test suites put comments in their models. A string is matched too, and kept, since it may hold a '//'.
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|(?://|#).*+|\ufeff')
# Protobuf names every field on the way to the one that is wrong, which would crowd out the cause.
_OUTER_FIELDS = re.compile(r"Failed to parse \w+ field: (?=Failed)")
_LINE_END = re.compile(r"\r\n?")


def parse_json_model(text: str) -> Proto:
    try:
        data = json.loads(_STRING_OR_COMMENT.sub(r"\1", _LINE_END.sub("\n", text)))
    except json.JSONDecodeError as error:
        raise UnreadableFile(f"it is not valid JSON: {error.msg} on line {error.lineno}") from None
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise UnreadableFile("its JSON holds a number with thousands of digits") from None
    graph = data.get("graph")
    if not isinstance(graph, dict) or not ("node" in graph or {"irVersion", "ir_version"} & data.keys()):
        raise NotAGraph("it is JSON, but not an ONNX model: it has no 'graph' of nodes")
    message = message_type("onnx.ModelProto").new()
    try:
        # Unlike the other parsers, this one counts the outermost message too.
        return json_format.ParseDict(
            data, message, ignore_unknown_fields=True, max_recursion_depth=MAX_NESTING + 1
        )
    except (json_format.ParseError, TypeError, ValueError) as error:
        if "Message too deep" in str(error):
            raise too_deep() from None
        cause = " ".join(_OUTER_FIELDS.sub("", str(error)).split()).rstrip(".")
        raise UnreadableFile(f"its JSON does not fit ONNX's schema: {cut_middle(cause, 300)}") from None
