import ast
import re
import sys
import tomllib

from tests.support.files import ROOT


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_server_imports_just_what_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = [*project["dependencies"], *extras["tensorflow"], *extras["run"]]
    declared = {re.match(r"[\w-]+", line)[0].replace("-", "_") for line in requirements}
    used = {name for path in (ROOT / "server").rglob("*.py") for name in imported(path)}
    used -= {*sys.stdlib_module_names, "graphdot"}
    assert {"protobuf" if name == "google" else name for name in used} == declared
