"""Tells from its content which dialect a text is in."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from graphdot.dialects.manifest import TextClue
from graphdot.dialects.registry import MANIFESTS, load
from graphdot.dialects.text_form import TextForm
from graphdot.protobuf import tokens
from graphdot.protobuf.tokens import END, PUNCTUATION, QUOTE, TOKEN, WORD
from graphdot.text.wording import quoted

# Only this much of a text is looked at. A graph gives itself away within its first node.
EXAMINED_CHARACTERS = 256 * 1024
_EXAMINED_TOKENS = 20_000

_CLUES = [(name, clue) for name, manifest in MANIFESTS.items() for clue in manifest.text]
_TELLING = {path: (name, clue) for name, clue in reversed(_CLUES) for path in clue.telling}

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
    # None for a text in no dialect.
    form: TextForm | None
    # An edit at or after this offset cannot change the verdict.
    examined: int
    # What a text in no dialect seems to be; empty if it holds no field at all.
    description: str = ""
    dialect: str = ""


def detect_text(head: str) -> Detection:
    """`head` is the text's first `EXAMINED_CHARACTERS`."""
    undecided = EXAMINED_CHARACTERS + 1
    for name, clue in _CLUES:
        if clue.start and clue.start.match(head):
            return _found(name, clue, undecided)
    paths: dict[str, None] = {}
    for path, end in _field_paths(head):
        if path in _TELLING:
            # Any clue's `start` would have had to come before the first brace.
            examined = max(end, head.find("{")) + 1 if "{" in head else undecided
            return _found(*_TELLING[path], examined)
        paths[path] = None
    top_level = list(dict.fromkeys(path.partition("{")[0] for path in paths))
    for name, clue in _CLUES:
        if set(clue.needed).intersection(top_level) and {*clue.needed, *clue.allowed}.issuperset(top_level):
            return _found(name, clue, undecided)
    fields = ", ".join(map(quoted, top_level[:4]))
    generic = f"protobuf text of another kind, with the top-level fields {fields}" if fields else ""
    description = next((_OTHER_KINDS[path] for path in paths if path in _OTHER_KINDS), generic)
    return Detection(None, undecided, description)


def default_form(path: Path | None) -> tuple[str, TextForm]:
    """The dialect and the form in which an empty text is begun."""
    suffix = path.suffix.lower() if path else ""
    name, clue = max(_CLUES, key=lambda named: (suffix in named[1].suffixes, named[1].is_default))
    return name, _form(name, clue)


def _found(dialect: str, clue: TextClue, examined: int) -> Detection:
    return Detection(_form(dialect, clue), examined, dialect=dialect)


def _form(dialect: str, clue: TextClue) -> TextForm:
    return load(dialect).text_forms[clue.form]


def _field_paths(text: str) -> Iterator[tuple[str, int]]:
    """Each field's path, and the offset at which it became known."""
    prefixes = [""]
    name = ""
    after_colon = False
    position = 0
    for _ in range(_EXAMINED_TOKENS):
        match = TOKEN.match(text, position)
        assert match and match.lastindex
        kind = match.lastindex
        token = match[match.lastindex]
        position = match.end()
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
