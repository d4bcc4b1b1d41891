"""Writes every list of formats and file names outside the server, from the dialects' manifests."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from graphdot.dialects.manifest import PROTOBUF_TEXT_PATTERNS, Manifest
from graphdot.dialects.registry import MANIFESTS

ROOT = Path(__file__).resolve().parents[1]


class FormatLists:
    def __init__(self, manifests: Mapping[str, Manifest]) -> None:
        self._names = sorted(manifests)
        self._manifests = [manifests[name] for name in self._names]
        self._text = _unique(pattern for m in self._manifests for pattern in m.text_patterns)
        self._binary = _unique(pattern for m in self._manifests for pattern in m.binary_patterns)
        self._sniffed = {name: manifests[name] for name in self._names if manifests[name].sniffed_patterns}
        self._folder_files = _unique(name for m in self._manifests for name in m.folder_files)
        rare = [pattern for m in self._manifests for pattern in m.rare_patterns]
        self._not_always_graphs = [*rare, *(p for m in self._manifests for p in m.shared_patterns)]
        self._editors = {
            "graphdot.model": [pattern for pattern in self._binary if pattern not in rare],
            "graphdot.checkpoint": [pattern for pattern in self._binary if pattern in rare],
        }
        *others, last = sorted(manifest.title for manifest in self._manifests)
        self._titles = f"{', '.join(others)} and {last}"

    def files(self) -> dict[Path, str]:
        """What each file should hold. All in it that is no such list stays as it is."""
        updates = {
            "vscode-client/package.json": self._package,
            "vscode-client/src/formats.ts": self._typescript,
            ".pre-commit-hooks.yaml": self._hooks,
            "docs/formats.md": self._manual,
        }
        return {ROOT / name: update((ROOT / name).read_text("utf-8")) for name, update in updates.items()}

    def _package(self, text: str) -> str:
        package = json.loads(text)
        package["description"] = f"{self._titles} graphs as code: hover, shapes, errors and a live preview"
        package["keywords"] = [*self._names, "pbtxt", "graph"]
        offered = package["contributes"]
        languages = {language["id"]: language for language in offered["languages"]}
        languages["pbtxt"]["extensions"] = [pattern.removeprefix("*") for pattern in PROTOBUF_TEXT_PATTERNS]
        for editor in offered["customEditors"]:
            editor["selector"] = [{"filenamePattern": name} for name in self._editors[editor["viewType"]]]

        is_text = f"resourceFilename =~ /{_regex(self._text)}/i"
        is_binary = f"resourceFilename =~ /{_regex(self._binary)}/i"
        is_folder = "explorerResourceIsFolder && resourcePath in graphdot.savedModelFolders"
        is_sniffed = (
            f"resourceFilename =~ /{_regex(p for m in self._sniffed.values() for p in m.sniffed_patterns)}/i"
        )
        in_editor = [is_text, *(f"resourceLangId == {language}" for language in languages)]
        in_explorer = {
            "graphdot.preview": [is_text, is_binary, "resourceExtname == .json", is_sniffed, is_folder],
            "graphdot.openAsText": [is_binary, is_folder],
            "graphdot.compare": [is_text, is_binary, is_folder],
            "graphdot.compareWithHead": [is_text, is_binary, is_folder],
        }
        focused = [f"editorFocus && {clause}" for clause in in_editor]
        for entries, clauses in (
            (offered["keybindings"], {"graphdot.preview": focused}),
            (offered["menus"]["editor/title"], {"graphdot.preview": in_editor}),
            (offered["menus"]["explorer/context"], in_explorer),
        ):
            for entry in entries:
                if entry["command"] in clauses:
                    entry["when"] = " || ".join(clauses[entry["command"]])
        return json.dumps(package, indent=2, ensure_ascii=False) + "\n"

    def _typescript(self, _: str) -> str:
        editors = "".join(
            f'  {{ viewType: "{view_type}", files: /{_regex(patterns)}/i }},\n'
            for view_type, patterns in self._editors.items()
        )
        sniffed = "".join(
            f'  {{\n    language: "{name}",\n    files: /{_regex(manifest.sniffed_patterns)}/i,\n'
            f"    start:\n      /^{clue.start.pattern}/,\n  }},\n"
            for name, manifest in self._sniffed.items()
            for clue in manifest.text
            if clue.start
        )
        return (
            "// Written by scripts/generate_format_lists.py, from the manifests of the server's dialects.\n\n"
            f"export const TEXT_PATTERNS = {json.dumps(self._text)};\n"
            f"export const TEXT_FILES = /{_regex(self._text)}/i;\n\n"
            "/** Names that other texts have too. A file that also starts so gets the language. */\n"
            f"export const SNIFFED = [\n{sniffed}];\n\n"
            "/** Each of these makes its folder a model. */\n"
            f"export const FOLDER_FILES = {json.dumps(self._folder_files)};\n\n"
            "/** The custom editors of package.json, with the binary files that each is offered for. */\n"
            f"export const EDITORS = [\n{editors}];\n"
        )

    def _hooks(self, text: str) -> str:
        binary = [pattern for pattern in self._binary if pattern not in self._not_always_graphs]
        files = _regex([*self._text, *binary, *self._folder_files])
        text = _replaced(text, r"^  description: .*", f"  description: Checks {self._titles} graphs")
        return _replaced(text, r"^  files: .*", f"  files: {files}")

    def _manual(self, text: str) -> str:
        formats = [
            f"| `{row.name}` | {row.description} | {row.forms} | {row.positions} |"
            for manifest in self._manifests
            for row in manifest.formats
        ]
        names = [
            f"| {m.title} | {_code(m.binary_patterns)} | {_code([*m.text_patterns, *m.sniffed_patterns])}"
            f" | {_code(m.folder_files)} |"
            for m in self._manifests
        ]
        for header, rows in (
            ("| `format` | What | Forms | Positions |", formats),
            ("| Of | Binary | Text | A folder with |", names),
        ):
            table = "\n".join([header, "|---|---|---|---|", *rows])
            text = _replaced(text, rf"^{re.escape(header)}(\n\|.*)*", table)
        return text


def _unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _regex(patterns: Iterable[str]) -> str:
    """Finds a name, or a path's last part, that fits one of the globs. JavaScript reads it as Python does."""
    choices = []
    for pattern in patterns:
        start = "" if pattern.startswith("*") else r"(^|\/)"
        end = "" if pattern.endswith("*") else "$"
        choices.append(start + ".*".join(map(re.escape, pattern.strip("*").split("*"))) + end)
    return "|".join(choices)


def _replaced(text: str, pattern: str, new: str) -> str:
    found = re.search(pattern, text, re.M)
    if not found:
        raise ValueError(f"found no line like {pattern!r} to replace")
    return text[: found.start()] + new + text[found.end() :]


if __name__ == "__main__":
    for path, content in FormatLists(MANIFESTS).files().items():
        path.write_text(content, encoding="utf-8", newline="\n")
