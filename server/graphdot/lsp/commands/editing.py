"""The commands that change a model, and that save the text of a binary one."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NotRequired, TypedDict

from lsprotocol import types

from graphdot.cancel import CancelToken
from graphdot.dialects.registry import dialect_of
from graphdot.errors import FileChanged, InvalidOption, Refused
from graphdot.ir.graph import Model
from graphdot.lsp.commands.arguments import FileArgument, KeyArgument
from graphdot.lsp.commands.results import ExtractResult
from graphdot.lsp.convert import Mapper
from graphdot.lsp.server import Server
from graphdot.reading.document import TextDocument
from graphdot.reading.read import as_text
from graphdot.storage.versions import FileVersion
from graphdot.text.edits import Edit
from graphdot.text.span import Span

if TYPE_CHECKING:
    from graphdot.analysis.edit.offers import Offer
    from graphdot.analysis.edit.run import Edited, Editing


@dataclass(frozen=True, kw_only=True)
class EditArgument(FileArgument):
    edits: list  # type: ignore[type-arg]
    target: Path | None = None
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class SaveTextArgument(FileArgument):
    content: str
    stamp: str = ""
    target: Path | None = None
    force: bool = False


class TextResult(TypedDict):
    content: str
    editable: bool
    stamp: str


class OffersResult(TypedDict):
    offers: "list[Offer]"
    # Whether the edits can be made to a text. If not, they need a `target`.
    inText: bool


class SavedResult(ExtractResult):
    stamp: NotRequired[str]


class TextEditsResult(TypedDict):
    edits: list[types.TextEdit]
    version: int | None
    notes: list[str]
    obstacles: list[str]


async def graph_text(server: Server, argument: FileArgument) -> TextResult:
    with server.file(argument.uri) as file:
        model = (await file.current()).model if file.document else await file.on_disk()

    def work(_: CancelToken) -> TextResult:
        editable = model.text is None and _has_editable_text(model)
        return {"content": as_text(model), "editable": editable, "stamp": _stamp(model)}

    return await server.background.run(work)


async def list_edits(server: Server, argument: KeyArgument) -> OffersResult:
    with server.file(argument.uri) as file:
        model = (await file.current()).model

    def work(_: CancelToken) -> OffersResult:
        from graphdot.analysis.edit.offers import offers

        found = model.find(argument.key) if _is_editable(model) else None
        # JSON is a text, but has no places to edit.
        in_text = _has_editable_text(model) and (
            model.text is not None or isinstance(model.source, FileVersion) or bool(file.draft)
        )
        return {"offers": offers(*found) if found else [], "inText": in_text}

    return await server.background.run(work)


async def edit_graph(server: Server, argument: EditArgument) -> SavedResult | TextEditsResult:
    with server.file(argument.uri) as file:
        source, version = file.document or await file.on_disk(), file.version
    inferrer, target = server.files.analyser.inferrer, argument.target

    def work(cancel: CancelToken) -> SavedResult | TextEditsResult:
        from graphdot.analysis.edit.run import Editing, edit_model
        from graphdot.analysis.edit.steps import read_steps

        steps = read_steps(argument.edits)
        if target and file.model_path:
            raise InvalidOption("this text has no weights; write it with graphdot.saveText")
        if target:
            return _saved(
                edit_model(source, steps, target, force=argument.force, inferrer=inferrer, cancel=cancel)
            )
        if not (isinstance(source, TextDocument) and source.model.text) or any(
            s.kind == "from-text" for s in steps
        ):
            raise InvalidOption("without a 'target', only an open text can be edited, and not by from-text")
        editing = Editing(source, inferrer, cancel)
        editing.apply(steps, strict=False)
        edits = _text_edits(server.mapper(source.text), editing)
        return {
            "edits": edits,
            "version": version,
            "notes": editing.context.notes,
            "obstacles": editing.context.obstacles,
        }

    return await server.background.run(work)


async def save_text(server: Server, argument: SaveTextArgument) -> SavedResult:
    with server.file(argument.uri) as file:
        model = await file.on_disk()
    if argument.stamp not in ("", _stamp(model)) and not argument.force:
        raise FileChanged("it has changed on disk since its text was read")
    if model.text or model.path is None:
        raise InvalidOption("only the text of a binary model is saved this way")
    path = model.path

    def work(cancel: CancelToken) -> SavedResult:
        from graphdot.analysis.edit.run import save_with_weights

        document, target = TextDocument.parse(argument.content, path), argument.target or path
        force = argument.force or argument.target is None
        return {
            **_saved(save_with_weights(document, model, target, force=force, cancel=cancel)),
            "stamp": FileVersion(path).tag,
        }

    return await server.background.run(work)


def _is_editable(model: Model) -> bool:
    try:
        dialect_of(model).check_editable(model)
    except Refused:
        return False
    return True


def _has_editable_text(model: Model) -> bool:
    return _is_editable(model) and "from-text" in dialect_of(model).edits


def _stamp(model: Model) -> str:
    return model.source.tag if isinstance(model.source, FileVersion) and _is_editable(model) else ""


def _saved(edited: "Edited") -> SavedResult:
    return {"inputs": edited.inputs, "outputs": edited.outputs, "nodes": edited.nodes, "notes": edited.notes}


def _text_edits(mapper: Mapper, editing: "Editing") -> list[types.TextEdit]:
    """A later step's edits count in a text that the client never had, so several steps become one edit."""
    assert editing.document
    whole = [Edit(Span(0, len(mapper.text)), str(editing.document.text))]
    edits = editing.text_edits[0] if len(editing.text_edits) == 1 else whole if editing.text_edits else []
    return mapper.edits(edits)
