"""Fails unless each dependency is installed at just the lower bound that pyproject.toml gives it.

Another package may need a newer one. No test would then ever meet the bound, so it has to be raised.
"""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version


def unreached_bounds() -> list[str]:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = map(Requirement, [*project["dependencies"], *extras["run"], *extras["tensorflow"]])
    return [
        f"{each.name} is bounded at {bound.version}, but the lowest that installs is {version(each.name)}"
        for each in requirements
        if each.marker is None or each.marker.evaluate()
        for bound in each.specifier
        if bound.operator == ">=" and Version(bound.version) != Version(version(each.name))
    ]


if __name__ == "__main__":
    sys.exit("\n".join(unreached_bounds()) or 0)
