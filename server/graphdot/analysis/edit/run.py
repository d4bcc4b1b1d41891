"""Applies a list of edits to a model, and saves the result."""

import codecs
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from graphdot.analysis.analyse import shared_inferrer
from graphdot.analysis.edit import saving, structure, texts
from graphdot.analysis.edit.context import Context, editor_of
from graphdot.analysis.edit.resizing import set_shapes
from graphdot.analysis.edit.steps import Step
from graphdot.analysis.edit.verifying import new_errors, refusal
from graphdot.analysis.shapes import Inferrer
from graphdot.cancel import NEVER, CancelToken
from graphdot.dialects.editor import Destination
from graphdot.dialects.protobuf_writer import notation_for
from graphdot.dialects.registry import dialect_of
from graphdot.errors import InvalidOption, Refused, UnreadableFile
from graphdot.ir.graph import Model
from graphdot.reading.document import TextDocument
from graphdot.reading.files import read_file
from graphdot.storage.kept import Kept
from graphdot.storage.streams import Stream
from graphdot.storage.versions import FileVersion
from graphdot.text.edits import Edit
from graphdot.text.wording import with_article


@dataclass(frozen=True)
class Edited:
    """What was written. `inputs` and `outputs` are the names by which callers know them."""

    path: Path
    inputs: list[str]
    outputs: list[str]
    nodes: int
    notes: list[str]


class Editing:
    """A model on its way through edits. The `document` of a text model follows each of them."""

    def __init__(
        self, source: Model | TextDocument, inferrer: Inferrer | None = None, cancel: CancelToken = NEVER
    ) -> None:
        if isinstance(source, Model) and source.text:
            source = replace(TextDocument.parse(str(source.text), source.path), companion=source.companion)
        self.document = source if isinstance(source, TextDocument) and source.model.text else None
        self.original = source if isinstance(source, Model) else source.model
        self.context = Context(self.original, inferrer or shared_inferrer(), cancel)
        # For each change to the text, its edits.
        self.text_edits: list[list[Edit]] = []
        dialect_of(self.original).check_editable(self.original)
        texts.check_sound(self.original, every_field=False)

    def apply(self, steps: Sequence[Step], *, strict: bool) -> None:
        """With `strict`, edits that would keep the model from running are refused."""
        context, possible = self.context, dialect_of(self.original).edits
        if unfit := [step.kind for step in steps if step.kind not in possible]:
            raise Refused(
                f"{with_article(self.original.format)} model takes no {unfit[0]}, only {', '.join(possible)}"
            )
        for kind, group in groupby(steps, lambda step: step.kind):
            listed = [step.operands for step in group]
            for operands in [(dict(listed),)] if kind == "set-shape" else listed:
                (self._from_text if kind == "from-text" else _EDITS[kind])(context, *operands)
                if strict and context.obstacles:
                    raise refusal(context.obstacles)
                self._follow_in_text()
        # A rename was checked as it was made.
        if strict and any(step.kind != "rename" for step in steps) and context.model is not self.original:
            original = editor_of(self.original).result() if self.document else self.original
            edited = replace(context, model=editor_of(context.model).result()) if self.document else context
            if errors := new_errors(edited, original):
                raise refusal(errors)

    def save(self, target: Path, *, force: bool) -> Edited:
        original, context = self.original, self.context
        saving.check_target(original, target, force=force)
        in_place = saving.is_in_place(original, target)
        if in_place:
            assert original.path
            destination = Destination(original.path)
            editor_of(context.model).check_weights(known=original)
        else:
            unchanged = context.model
            with context.changing() as editor:
                editor.check_weights()
                destination = editor.destination(target)
            context.model = context.model if destination.is_relocated else unchanged
            self._follow_in_text()
        if self._is_changed or not in_place:
            replaces = original.source if in_place and isinstance(original.source, FileVersion) else None
            chunks = self._contents(destination.file)
            saving.write(destination, chunks, force=force, replaces=replaces, cancel=context.cancel)
        main = context.model.main
        inputs = main.inputs or [node for node in main.nodes if node.info.is_input]
        outputs = main.outputs or main.output_nodes()
        names = ([end.name for end in ends] for ends in (inputs, outputs))
        return Edited(target, next(names), next(names), len(main), list(dict.fromkeys(context.notes)))

    @property
    def _is_changed(self) -> bool:
        return self.context.model is not self.original

    def _contents(self, file: Path) -> Iterable[bytes]:
        model = self.context.model
        if self.document and saving.keeps_text(model, file):
            return [_byte_order_mark(model.path) + str(self.document.text).encode()]
        if self.document:
            model = texts.as_binary(self.document)
        elif (
            not self._is_changed
            and isinstance(model.source, FileVersion)
            and notation_for(model, file) == "binary"
        ):
            return Stream.whole(model.source).chunks()
        return editor_of(model).encoded(file)

    def _follow_in_text(self) -> None:
        if self.document and self.context.model is not self.document.model:
            self.document, edits = texts.rewritten(self.document, self.context.model)
            self.context.model = self.document.model
            self.text_edits.append(edits)

    def _from_text(self, context: Context, path: str) -> None:
        try:
            document = read_file(Path(path))
            if not isinstance(document, TextDocument):
                raise InvalidOption(f"{path} is a binary model; give the text that `graphdot text` prints")
            joined = texts.rejoined(
                document, texts.as_binary(self.document) if self.document else context.model
            )
        except (UnreadableFile, Refused) as error:
            raise type(error)(f"{path}: {error}") from None
        if joined.missing:
            raise Refused(f"{path}: {joined.missing[0]}")
        self.document = None
        context.model = joined.model
        context.notes += joined.notes


_EDITS: Mapping[str, Callable[..., None]] = {
    "rename": structure.rename,
    "set-shape": set_shapes,
    "set-attr": structure.set_attribute,
    "remove": structure.remove,
    "add-output": structure.add_output,
    "drop-output": structure.drop_output,
}


def edit_model(
    source: Model | TextDocument,
    steps: Sequence[Step],
    target: Path,
    *,
    force: bool = False,
    inferrer: Inferrer | None = None,
    cancel: CancelToken = NEVER,
) -> Edited:
    """Either all steps apply and the model is written, or nothing is."""
    # First, so that a refusal comes at once.
    saving.check_target(source if isinstance(source, Model) else source.model, target, force=force)
    editing = Editing(source, inferrer, cancel)
    editing.apply(steps, strict=True)
    return editing.save(target, force=force)


def save_with_weights(
    document: TextDocument, original: Model, target: Path, *, force: bool, cancel: CancelToken = NEVER
) -> Edited:
    """As an editor saves it: errors in the graph pass, and what the text drops is kept for an undo."""
    assert original.path
    saving.check_target(original, target, force=force)
    kept = Kept(original.path)
    joined = texts.rejoined(document, original, kept.find)
    if joined.missing:
        raise Refused(joined.missing[0])
    if joined.model is not original and saving.is_in_place(original, target):
        for name, chunks in texts.text_saver(original).dropped(original, joined.model):
            kept.keep(name, chunks)
    editing = Editing(original, cancel=cancel)
    editing.context.model = joined.model
    editing.context.notes += joined.notes
    saved = editing.save(target, force=force)
    kept.forget_old()
    return saved


def _byte_order_mark(path: Path | None) -> bytes:
    head = Stream.whole(FileVersion(path)).read(len(codecs.BOM_UTF8)) if path and path.is_file() else b""
    return head if head == codecs.BOM_UTF8 else b""
