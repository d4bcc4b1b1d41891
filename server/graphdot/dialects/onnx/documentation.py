"""The prose that describes each op: ONNX's from its installed package, and ONNX Runtime's as shipped."""

import contextlib
import functools
import json
from importlib.resources import files
from typing import Any

from graphdot.dialects.op_prose import clean
from graphdot.ir.signature import OpSignature, OpText

_ONNX_DOCS = "https://github.com/onnx/onnx/blob/main/docs/"


def op_text(signature: OpSignature) -> OpText:
    """Empty for a function."""
    if signature.since_version is None:
        return OpText()
    text = _runtime_help().get((signature.domain, signature.name, signature.since_version))
    home = "" if text else _ONNX_DOCS
    text = text or _standard_text(signature)
    parts = {name: " ".join(clean(part, home).split()) for name, part in text.parts.items()}
    return OpText(clean(text.description, home), parts)


def _standard_text(signature: OpSignature) -> OpText:
    from onnx import defs

    with contextlib.suppress(defs.SchemaError):
        schema = defs.get_schema(signature.name, signature.since_version or 0, signature.domain)
        parts: list[Any] = [*schema.inputs, *schema.outputs, *schema.attributes.values()]
        return OpText(schema.doc or "", {part.name: part.description for part in parts})
    return OpText()


@functools.cache
def _runtime_help() -> dict[tuple[str, str, int | None], OpText]:
    entries = json.loads(files(__package__).joinpath("runtime_help.json").read_bytes())
    return {tuple(entry["op"]): OpText(entry["description"], entry["parts"]) for entry in entries}
