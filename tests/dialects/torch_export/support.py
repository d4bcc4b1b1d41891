"""The archives that exports/make.py wrote, and ways to change them."""

import json
import zipfile
from pathlib import Path

EXPORTS = Path(__file__).parent / "exports"
NAMES = sorted(path.stem for path in EXPORTS.glob("*.pt2"))


def exported(name):
    return EXPORTS / f"{name}.pt2"


def answers(name):
    """What torch said of it."""
    return json.loads((EXPORTS / f"{name}.json").read_text())


def contents(name):
    with zipfile.ZipFile(exported(name)) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def written(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for member, data in members.items():
            archive.writestr(member, data)
    return path


def edited(path, name, edit, ending=("model.json", "program.json")):
    """With one of its JSON members changed in place by `edit`."""
    members = contents(name)
    (member,) = (member for member in members if member.endswith(ending))
    value = json.loads(members[member])
    edit(value)
    return written(path, {**members, member: json.dumps(value)})
