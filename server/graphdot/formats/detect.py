"""Tells from its content which dialect a text is in."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from graphdot.syntax import tokens
from graphdot.syntax.tokens import END, PUNCTUATION, QUOTE, TOKEN, WORD
from graphdot.text.wording import quoted

TextKind = Literal[
    "graphdef",
    "metagraph",
    "savedmodel",
    "onnx",
    "onnx-graph",
    "onnx-textual",
    "json",
    "mediapipe",
    "triton",
    "other",
]

# Only this much of a text is looked at. A graph gives itself away within its first node.
EXAMINED_CHARACTERS = 256 * 1024
_EXAMINED_TOKENS = 20_000

_COMMENTS = r"(?:[\s\ufeff]++|(?:\#|//)[^\r\n]*+)*+"
_JSON = re.compile(rf'{_COMMENTS}\{{{_COMMENTS}["}}]')
_ONNX_TEXTUAL = re.compile(
    rf'{_COMMENTS}(?:<{_COMMENTS}\w++\s*+:|(?:\w++|"[^"\n]*+")\s*+\([^{{}}]*?\)\s*+=>)'
)

# The paths of fields that only one dialect has. A path that opens a message ends in "{".
_TELLING_PATHS: dict[TextKind, list[str]] = {
    "savedmodel": ["meta_graphs{", "saved_model_schema_version"],
    "metagraph": [
        "meta_info_def{",
        "graph_def{node{",
        "graph_def{library{",
        "signature_def{value{",
        "collection_def{value{",
    ],
    "graphdef": ["node{op", "node{attr{", "node{device", "library{function{", "versions{producer"],
    "onnx": ["ir_version", "opset_import{", "graph{node{op_type", "graph{node{output", "graph{initializer{"],
    "onnx-graph": ["node{op_type", "node{attribute{"],
    "mediapipe": [
        "node{calculator",
        "node{input_stream",
        "node{output_stream",
        "input_stream",
        "output_stream",
        "input_side_packet",
    ],
    "triton": [
        "max_batch_size",
        "ensemble_scheduling{",
        "instance_group{",
        "dynamic_batching{",
        "input{data_type",
        "output{data_type",
    ],
}
_TELLING = {path: kind for kind, paths in _TELLING_PATHS.items() for path in paths}

# With nothing telling, as in a file just begun, a text whose top-level fields all fit one of these.
_PLAUSIBLE: list[tuple[TextKind, set[str], set[str]]] = [
    ("graphdef", {"node", "library", "versions"}, {"version", "debug_info"}),
    ("onnx", {"graph"}, {"producer_name", "producer_version", "doc_string", "model_version", "domain"}),
    (
        "triton",
        {"platform", "backend"},
        {"name", "input", "output", "parameters", "version_policy", "optimization"},
    ),
]

_OTHER_KINDS = {
    "item{": "a label map",
    "op{graph_op_name": "TensorFlow op documentation (an api_def)",
    "op{name": "a TensorFlow op list",
    "layer{": "a Caffe network",
    "layers{": "a Caffe network",
    "base_lr": "a Caffe solver configuration",
    "feed{": "a tfcompile configuration",
    "fetch{": "a tfcompile configuration",
    "train_config{": "an object-detection pipeline configuration",
    "model_checkpoint_path": "a TensorFlow checkpoint index",
    "model_config_list{": "a TensorFlow Serving configuration",
}


class Detection(NamedTuple):
    kind: TextKind
    # An edit at or after this offset cannot change the verdict.
    examined: int
    # What a text of kind `other` seems to be; empty if it holds no field at all.
    description: str = ""


def detect_text(head: str) -> Detection:
    """`head` is the text's first `EXAMINED_CHARACTERS`."""
    undecided = EXAMINED_CHARACTERS + 1
    if _JSON.match(head):
        return Detection("json", undecided)
    if _ONNX_TEXTUAL.match(head):
        return Detection("onnx-textual", undecided)
    paths: dict[str, None] = {}
    for path, end in _field_paths(head):
        if path in _TELLING:
            # A signature `name (…) =>` would have had to come before any brace.
            return Detection(_TELLING[path], max(end, head.find("{")) + 1 if "{" in head else undecided)
        paths[path] = None
    top_level = list(dict.fromkeys(path.partition("{")[0] for path in paths))
    for kind, needed, allowed in _PLAUSIBLE:
        if needed.intersection(top_level) and (needed | allowed).issuperset(top_level):
            return Detection(kind, undecided)
    fields = ", ".join(map(quoted, top_level[:4]))
    generic = f"protobuf text of another kind, with the top-level fields {fields}" if fields else ""
    return Detection(
        "other", undecided, next((_OTHER_KINDS[path] for path in paths if path in _OTHER_KINDS), generic)
    )


def _field_paths(text: str) -> Iterator[tuple[str, int]]:
    """Each field's path, and the offset at which it became known."""
    prefixes, name, after_colon, position = [""], "", False, 0
    for _ in range(_EXAMINED_TOKENS):
        match = TOKEN.match(text, position)
        assert match and match.lastindex
        kind, token, position = match.lastindex, match[match.lastindex], match.end()
        if kind == END:
            return
        if kind == QUOTE:
            position = tokens.string_end(text, position - 1)[0]
        if kind != PUNCTUATION:
            if after_colon:
                yield prefixes[-1] + name, position
            name = token if kind == WORD and not after_colon else name
            after_colon = False
        elif token in "{<":
            prefixes.append(f"{prefixes[-1][:200]}{name}{{")
            after_colon = False
            yield prefixes[-1], position
        elif token in "}>" and len(prefixes) > 1:
            # The name stays, for the next item of a list.
            name, after_colon = prefixes.pop().split("{")[-2], False
        elif token == ":":
            after_colon = True
