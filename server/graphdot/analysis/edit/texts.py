"""Between a text and the model that is edited or saved."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from graphdot.cancel import NEVER
from graphdot.dialects.registry import dialect_of
from graphdot.dialects.text_saver import Rejoined, TextSaver
from graphdot.errors import Refused, UnreadableFile
from graphdot.ir.graph import Model
from graphdot.protobuf.pairing import content
from graphdot.protobuf.pieces import copied
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tensors import tensors_in
from graphdot.reading.document import TextDocument
from graphdot.storage.kept import Kept
from graphdot.text.edits import Edit
from graphdot.text.wording import with_article


def check_sound(model: Model, *, every_field: bool) -> None:
    """What was not understood would be lost. A field that is only unknown counts with `every_field`."""
    for fault in model.find_syntax_problems(NEVER):
        if model.text and (every_field or fault.severity == "error"):
            line = model.text.position(fault.span.start)[0] + 1
            raise Refused(
                f"line {line} of the text has an error: {fault.message.partition(', and is ignored')[0]}"
            )


def rewritten(document: TextDocument, edited: Model) -> tuple[TextDocument, list[Edit]]:
    """The text that holds `edited`, and the edits that lead to it."""
    assert document.form
    edits = document.form.rewritten(document.text, document.pages, document.model.proto, edited.proto)
    if not edits:
        return document, []
    result = TextDocument.parse(applied(str(document.text), edits), document.path)
    result = replace(result, companion=document.companion)
    if _comparable(result.model.proto) != _comparable(edited.proto):
        raise Refused("the text is laid out in a way that this edit cannot follow; make it by hand")
    return result, edits


def applied(text: str, edits: Sequence[Edit]) -> str:
    """They are in order."""
    parts, done = [], 0
    for span, replacement in edits:
        parts += [text[done : span.start], replacement]
        done = max(done, span.end)
    return "".join([*parts, text[done:]])


def as_binary(document: TextDocument) -> Model:
    assert document.form
    check_sound(document.model, every_field=True)
    return text_saver(document.model).as_binary(
        document.form.whole(document.model, document.pages), document.model
    )


def rejoined(
    document: TextDocument, original: Model, kept: Callable[[str], Iterable[Path]] = lambda name: ()
) -> Rejoined:
    """The text's graph with the weights of `original`, which is a binary."""
    saver, model = text_saver(original), document.model
    check_sound(model, every_field=True)
    if model.dialect != original.dialect:
        raise Refused(
            f"the text holds {with_article(model.format)} graph, and the model is {original.format}"
        )
    assert document.form
    message = document.form.whole(model, document.pages) if model.text else copied(model.proto)
    return saver.rejoined(message, original, kept)


def drafted(document: TextDocument, original: Model) -> Model:
    """The model that saving the text would give, less any weight that is not found."""
    try:
        text_saver(original)
    except Refused:
        return original
    if original.text or original.path is None:
        return original
    try:
        return rejoined(document, original, Kept(original.path).find).model
    except Refused as error:
        raise UnreadableFile(str(error)) from None


def text_saver(model: Model) -> TextSaver:
    dialect = dialect_of(model)
    dialect.check_editable(model)
    if dialect.text_saver is None:
        raise Refused(f"the text of {with_article(model.format)} model cannot be saved; use the other edits")
    return dialect.text_saver


def _comparable(message: Proto) -> bytes:
    """Without where in a text its large tensors lie."""
    copy = copied(message)
    for tensor, *_ in tensors_in(copy):
        if tensor.HasField("omitted"):
            tensor.omitted.Clear()
    return content(copy)
