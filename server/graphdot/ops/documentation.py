"""The prose that describes each op, read on demand from the installed TensorFlow and ONNX, or shipped."""

import contextlib
import functools
import importlib.util
import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from graphdot.ir.model import Dialect
from graphdot.ir.signature import OpSignature
from graphdot.lazy import lazy

_RAW_OP = re.compile(r'^(\w+) = tf_export\("raw_ops\.\w+"\)\(_ops\.to_raw_op\((\w+)\)\)', re.M)
_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n {6}.*|\n(?= {6}|\n))*)", re.M)
# Each argument's text starts with generated sentences on its type, which the signature shows better.
_TYPE_SENTENCES = re.compile(
    r"\A(?:An?|Must|Has|Defaults) .*?(?:`|\])\."
    r"(?:\s+(?:Must (?:be one|have the same)|Defaults to) .*?`\.)*\s*"
)
# A picture in a hover would be fetched from the network.
_PICTURE = re.compile(r"!\[[^\]]*\]\([^)]*\)|<div\b.*?</div>|<img\b[^>]*>", re.S)


@dataclass(frozen=True)
class OpText:
    """Markdown, written by the framework's authors."""

    description: str = ""
    # By the name of an input, an output or an attribute.
    parts: Mapping[str, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return " ".join(self.description.split("\n\n")[0].split())


class Documentation:
    def __init__(self, tensorflow_python: str | None = None) -> None:
        """`tensorflow_python` is another interpreter, in whose environment to look for TensorFlow."""
        self._python = tensorflow_python

    def of(self, dialect: Dialect, signature: OpSignature) -> OpText:
        """Empty for a function, and where the package is not installed."""
        if dialect == "onnx" and signature.since_version is not None:
            return _runtime_text(signature) or _onnx_text(signature)
        if dialect == "tensorflow" and (place := self._wrappers.get(signature.name)):
            return _tensorflow_text(signature, *place)
        return OpText()

    @lazy
    def _wrappers(self) -> dict[str, tuple[Path, str]]:
        """Each op's generated Python function. Its source is searched, since importing it takes seconds."""
        spec = importlib.util.find_spec("tensorflow")
        folders = [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
        for prefix in Path(self._python).parents[:2] if self._python else ():
            folders[:0] = [
                *prefix.glob("lib/python*/site-packages/tensorflow"),
                *prefix.glob("Lib/site-packages/tensorflow"),
            ]
        sources = [
            source for folder in folders[:1] for source in (folder / "python" / "ops").glob("gen_*_ops.py")
        ]
        return {
            op: (source, name)
            for source in sources
            for op, name in _RAW_OP.findall(source.read_text("utf-8"))
        }


def _tensorflow_text(signature: OpSignature, source: Path, function: str) -> OpText:
    found = re.search(rf'^def {function}\(.*\n  r"""((?s:.*?))"""', _read(source), re.M)
    description, _, arguments = (found[1] if found else "").partition("\n  Args:\n")
    described = _ARGUMENT.findall(arguments.partition("\n  Returns:")[0])
    # Python renames some arguments, but keeps the inputs first and in order.
    names = [parameter.name for parameter in signature.inputs] + [
        name for name, _ in described[len(signature.inputs) :]
    ]
    parts = {
        name: _TYPE_SENTENCES.sub("", " ".join(text.split()))
        for name, (_, text) in zip(names, described, strict=False)
    }
    description = "" if description.startswith("TODO") else _clean("  " + description)
    return OpText(description, {name: text for name, text in parts.items() if name != "name"})


@functools.lru_cache(maxsize=8)
def _read(source: Path) -> str:
    return source.read_text("utf-8")


def _onnx_text(signature: OpSignature) -> OpText:
    from onnx import defs

    with contextlib.suppress(defs.SchemaError):
        schema = defs.get_schema(signature.name, signature.since_version or 0, signature.domain)
        parts: list[Any] = [*schema.inputs, *schema.outputs, *schema.attributes.values()]
        return _tidied(OpText(schema.doc or "", {part.name: part.description for part in parts}))
    return OpText()


def _runtime_text(signature: OpSignature) -> OpText | None:
    text = _runtime_help().get((signature.domain, signature.name, signature.since_version))
    return text and _tidied(text)


@functools.cache
def _runtime_help() -> dict[tuple[str, str, int | None], OpText]:
    entries = json.loads(files("graphdot.ops.onnx").joinpath("runtime_help.json").read_bytes())
    return {tuple(entry["op"]): OpText(entry["description"], entry["parts"]) for entry in entries}


def _tidied(text: OpText) -> OpText:
    parts = {name: " ".join(_clean(part).split()) for name, part in text.parts.items()}
    return OpText(_clean(text.description), parts)


def _clean(text: str) -> str:
    return textwrap.dedent(_PICTURE.sub("", text)).strip()
