"""The formats in which `graphdot check` prints what it found."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from graphdot.analysis.report import ProblemJson
from graphdot.cli.terminal import coloured
from graphdot.text.wording import printable
from graphdot.version import VERSION

_GITHUB_LEVELS = {"error": "error", "warning": "warning"}
_GITHUB_TEXT = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_TEXT | str.maketrans({":": "%3A", ",": "%2C"})
_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def text_line(path: str, found: ProblemJson) -> str:
    place = [found["line"], found["column"]] if found["line"] else [found["node"]]
    where = ":".join(map(str, filter(None, [path, *place])))
    severity = coloured(found["severity"], found["severity"])
    return f"{printable(where)}: {severity}: {printable(found['message'] + _origin(found))} [{found['code']}]"


def github_line(path: str, found: ProblemJson) -> str:
    """A workflow command. It is one line whatever the file's names hold, so they start no command."""
    properties = {
        "file": _relative(path),
        "line": found["line"],
        "col": found["column"],
        "title": found["code"],
    }
    listed = ",".join(
        f"{key}={str(value).translate(_GITHUB_PROPERTY)}" for key, value in properties.items() if value
    )
    level = _GITHUB_LEVELS.get(found["severity"], "notice")
    return f"::{level} {listed}::{_message(found).translate(_GITHUB_TEXT)}"


def sarif_log(findings: Mapping[str, Sequence[ProblemJson]], failures: Mapping[str, str]) -> str:
    """One run of all files. `failures` are why some could not be checked."""
    codes = sorted({found["code"] for listed in findings.values() for found in listed})
    driver = {
        "name": "GraphDot",
        "version": VERSION,
        "rules": [{"id": code} for code in codes],
    }
    notifications = [
        {"level": "error", "message": {"text": cause}, "locations": [_location(path, None)]}
        for path, cause in failures.items()
    ]
    results = [
        {
            "ruleId": found["code"],
            "ruleIndex": codes.index(found["code"]),
            "level": found["severity"] if found["severity"] in ("error", "warning") else "note",
            "message": {"text": _message(found)},
            "locations": [_location(path, found)],
        }
        for path, listed in findings.items()
        for found in listed
    ]
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _location(path: str, found: ProblemJson | None) -> dict[str, object]:
    relative = _relative(path)
    uri = Path(relative).as_uri() if os.path.isabs(relative) else quote(os.fsencode(relative))
    physical: dict[str, object] = {"artifactLocation": {"uri": uri}}
    if found and found["line"]:
        physical["region"] = {"startLine": found["line"], "startColumn": found["column"]}
    nodes = [{"name": found["node"]}] if found and found["node"] else []
    return {"physicalLocation": physical, "logicalLocations": nodes}


def _message(found: ProblemJson) -> str:
    """In a binary file, the node's name is the only place there is."""
    place = f"{found['node']}: " if found["node"] and not found["line"] else ""
    return place + found["message"] + _origin(found)


def _origin(found: ProblemJson) -> str:
    frames = found.get("source")
    return f" (exported from {frames[0]['file']}:{frames[0]['line']})" if frames else ""


def _relative(path: str) -> str:
    """Both formats name a file from the root of its repository, where CI runs."""
    absolute = Path(os.path.abspath(path))
    return (absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute).as_posix()
