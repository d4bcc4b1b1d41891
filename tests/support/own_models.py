"""The models that the project made, found by their content. Every format has one."""

import functools
from contextlib import suppress

import graphdot
from graphdot.errors import UnreadableFile
from graphdot.reading.read import read_path
from tests.support.files import ROOT

LARGEST_BYTES = 100_000


def small_models_in(*folders):
    """Every small file that any dialect reads, sound or not, from the smallest to the largest."""
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    models = []
    for size, path in sorted((path.stat().st_size, path) for path in files):
        if size <= LARGEST_BYTES and path.suffix not in (".py", ".pyc"):
            with suppress(UnreadableFile):
                models.append(read_path(path))
    return models


@functools.cache
def own_models():
    tests = (ROOT / "tests" / name for name in ("samples", "binaries", "cases", "dialects"))
    return small_models_in(ROOT / "examples", *tests)


def is_sound(model, shapes=True):
    problems = graphdot.check(model, shapes=shapes)
    return len(model.main) > 0 and not any(p.severity == "error" or "missing" in p.code for p in problems)


def own_sample(format_name):
    """The largest sound one. The cases are left out, since many have a fault that only shapes show."""
    alike = (m for m in reversed(own_models()) if m.format == format_name and m.path.parent.name != "cases")
    found = next((model for model in alike if is_sound(model, shapes=False)), None)
    assert found, f"no sound {format_name} file was found; add one to its folder in tests/dialects"
    return found
