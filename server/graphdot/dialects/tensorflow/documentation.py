"""The prose that describes each op, read on demand from the installed TensorFlow."""

import functools
import importlib.util
import re
from pathlib import Path

from graphdot.dialects.op_prose import clean
from graphdot.ir.signature import OpSignature, OpText

_RAW_OP = re.compile(r'^(\w+) = tf_export\("raw_ops\.\w+"\)\(_ops\.to_raw_op\((\w+)\)\)', re.M)
_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n {6}.*|\n(?= {6}|\n))*)", re.M)
# Each argument's text starts with generated sentences on its type, which the signature shows better.
_TYPE_SENTENCES = re.compile(
    r"\A(?:An?|Must|Has|Defaults) .*?(?:`|\])\."
    r"(?:\s+(?:Must (?:be one|have the same)|Defaults to) .*?`\.)*\s*"
)


def op_text(signature: OpSignature, python: str | None) -> OpText:
    """`python` is another interpreter, in whose environment to look. Empty where TensorFlow is not there."""
    place = _wrappers(python).get(signature.name)
    return _parse(signature, *place) if place else OpText()


@functools.cache
def _wrappers(python: str | None) -> dict[str, tuple[Path, str]]:
    """Each op's generated Python function. Its source is searched, since importing it takes seconds."""
    spec = importlib.util.find_spec("tensorflow")
    folders = [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
    for prefix in Path(python).parents[:2] if python else ():
        folders[:0] = [
            *prefix.glob("lib/python*/site-packages/tensorflow"),
            *prefix.glob("Lib/site-packages/tensorflow"),
        ]
    sources = [
        source for folder in folders[:1] for source in (folder / "python" / "ops").glob("gen_*_ops.py")
    ]
    return {
        op: (source, name) for source in sources for op, name in _RAW_OP.findall(source.read_text("utf-8"))
    }


def _parse(signature: OpSignature, source: Path, function: str) -> OpText:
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
    description = "" if description.startswith("TODO") else clean("  " + description)
    return OpText(description, {name: text for name, text in parts.items() if name != "name"})


@functools.lru_cache(maxsize=8)
def _read(source: Path) -> str:
    return source.read_text("utf-8")
