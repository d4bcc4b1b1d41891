"""The command that saves the very picture that a preview shows, whatever has become of its file since."""

from contextlib import suppress
from dataclasses import dataclass

from graphdot.cancel import CancelToken
from graphdot.drawing.output import check_format
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.ir.graph import Model
from graphdot.lsp.commands.arguments import RenderArgument
from graphdot.lsp.commands.drawing import save_if_asked, stills_of
from graphdot.lsp.commands.results import PictureContent, picture_content
from graphdot.lsp.server import Server
from graphdot.storage.paths import overlap


@dataclass(frozen=True, kw_only=True)
class ExportArgument(RenderArgument):
    picture: str
    old: str = ""


async def export_picture(server: Server, argument: ExportArgument) -> PictureContent:
    check_format(argument.format)
    with server.file(argument.uri) as file:
        still = next(
            (kept for kept in stills_of(file, argument.preview) if kept.id == argument.picture), None
        )
    if still is None:
        raise InvalidOption("the server no longer has this picture; draw it again")
    models: list[Model] = []
    for uri in [argument.uri, *([argument.old] if argument.old not in ("", "HEAD") else [])]:
        with server.file(uri) as file:
            if argument.target and file.path and overlap(argument.target, file.path):
                raise InvalidOption(f"the picture would replace {file.path}; choose another name")
            # The last good picture of a file that is broken now can be saved too.
            with suppress(GraphDotError):
                models.append((await file.current()).model)

    def export(cancel: CancelToken) -> PictureContent:
        content = still.converted(argument.format, cancel)
        save_if_asked(argument, content, *models)
        return picture_content(content, argument.format)

    return await server.background.run(export)
