"""All that a program written against GraphDot may rely on, as lines of text.

To record a release, run this with that release installed: `python -m tests.released.surface > FILE`.
"""

import argparse
import asyncio
import inspect
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import graphdot
from graphdot.cli.main import _parser
from graphdot.ir.problems import SEVERITIES
from tests.support.client import ResponseError, running_server
from tests.support.files import ROOT, case
from tests.support.samples import SAMPLES

COMMANDS = ("render", "check", "inspect", "diff", "extract", "text", "serve")
RUNS = (
    "--version",
    "frobnicate",
    "check convnet.onnx",
    "check missing_weights.onnx --shapes off --strict",
    "check missing_weights.onnx --shapes off --strict --ignore missing-external-data",
    "check --json --shapes off misspelt_input.pbtxt missing_weights.onnx",
    "check --json gone.onnx",
    "inspect --json convnet.onnx recurrent.onnx branches.onnxtxt --shapes wait",
    "inspect --json --shapes off convnet.pbtxt functions.pbtxt saved_model.pbtxt",
    "inspect --json triton.pbtxt mediapipe.pbtxt",
    "inspect convnet.onnx --dim nothing=1",
    "render convnet.onnx --shapes off -o picture.dot",
    "render convnet.onnx --shapes off -o picture.dot --style scopes",
    "render convnet.onnx --style nothing",
    "extract convnet.onnx --outputs /stem/Relu -o stem.onnx",
    "extract convnet.onnx --outputs /stem/Relu -o stem.onnx --shapes off",
    "extract convnet.onnx --outputs /stem/Relu -o stem.onnx --force",
    "diff convnet.onnx convnet.onnx",
    "diff --json convnet.onnx stem.onnx",
    "diff --json branches.onnxtxt edited.onnxtxt -o changes.dot",
    "diff convnet.onnx gone.onnx",
    "text convnet.onnx",
)
# The members that docs/python.md lists.
MEMBERS = {
    "model": "main graphs",
    "graph": "nodes __len__ node index inputs outputs consumers input_nodes output_nodes topological_order"
    " ancestors descendants reaches",
    "node": "name op inputs attributes device proto",
    "declared": "name dtype shape",
    "problem": "code severity message member",
    "picture": "dot svg save _repr_html_",
    "edge": "source target port slot control name type",
    "edge.type": "dtype shape size",
    "diff": "added removed changed renamed notes reasons render __bool__",
    "costs": "total node scopes ops notes",
    "cost": "parameters weight_bytes activation_bytes flops batch_assumed uncounted unsized",
    "op cost": "nodes flops",
    "extracted": "path inputs outputs nodes notes",
}
# The keys of these objects come from the model.
KEYED_BY_DATA = ("scopes", "ops", "uncounted", "unsized", "metadata")
SETTINGS = ("diagnostics.ignore", "companion", "tensorflow.python", "tensorflow.opLibraries")


def surface(folder):
    for source in (*ROOT.glob("examples/*.onnx"), ROOT / "examples/convnet.pbtxt", *SAMPLES.iterdir()):
        shutil.copy(source, folder)
    for name in ("missing_weights.onnx", "misspelt_input.pbtxt"):
        shutil.copy(case(name), folder)
    edited = (folder / "branches.onnxtxt").read_text().replace("Mul", "Add").replace("scaled", "shifted")
    (folder / "edited.onnxtxt").write_text(edited)
    return {*flags(), *runs(folder), *python(folder), *asyncio.run(protocol(folder)), *extension()}


def flags():
    yield from (f"diagnostic {code}" for code in SEVERITIES)
    for name in COMMANDS:
        (commands,) = [a for a in _parser(name)._actions if isinstance(a, argparse._SubParsersAction)]
        actions = commands.choices[name]._actions
        yield f"cli {name} requires {[a.option_strings or a.metavar for a in actions if a.required]}"
        for action in actions:
            for flag in action.option_strings or [action.metavar]:
                yield f"cli {name} {flag} takes {1 if action.nargs is None else action.nargs}"
                yield from (f"cli {name} {flag} {choice}" for choice in action.choices or ())


def runs(folder):
    for words in RUNS:
        command = [sys.executable, "-m", "graphdot", *words.split()]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
        yield f"status {done.returncode}: {words}"
        for line in done.stdout.splitlines() if "--json" in words else ():
            yield from keys(f"json {words.split()[0]} ", json.loads(line))


def keys(path, value):
    """Each place in a JSON value, with its type. A null may turn into a value once more is known."""
    yield path if value is None else f"{path}: {type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}" if not path.endswith(KEYED_BY_DATA) else path
            yield from keys(f"{path}.{'*' if path.endswith(KEYED_BY_DATA) else key}", item)
    elif isinstance(value, list):
        yield from (line for item in value if item is not None for line in keys(f"{path}[]", item))


def python(folder):
    for name in graphdot.__all__:
        exported = getattr(graphdot, name)
        yield f"python {name}"
        if inspect.isfunction(exported):
            yield from parameters(name, exported)
        elif issubclass(exported, Exception):
            yield from (f"python {name} is a {base.__name__}" for base in exported.__mro__[1:-2])
    model, edges = graphdot.load(folder / "convnet.onnx"), []
    costs = graphdot.costs(model)
    objects = {
        "model": model,
        "graph": model.main,
        "node": model.main.nodes[0],
        "declared": model.main.inputs[0],
        "problem": graphdot.check(folder / "misspelt_input.pbtxt")[0],
        "picture": graphdot.render(model, edge_label=edges.append),
        "edge": edges[0],
        "edge.type": edges[0].type,
        "diff": graphdot.diff(model, model),
        "costs": costs,
        "cost": costs.total,
        "op cost": costs.ops["Conv"],
        "extracted": graphdot.extract(model, folder / "part.onnx", outputs="/stem/Relu"),
    }
    for owner, names in MEMBERS.items():
        for name in (name for name in names.split() if hasattr(objects[owner], name)):
            yield f"python {owner}.{name}"
            if inspect.ismethod(member := getattr(objects[owner], name)):
                yield from parameters(f"{owner}.{name}", member)


def parameters(name, function):
    listed = list(inspect.signature(function).parameters.values())
    yield f"python {name} requires {[p.name for p in listed if p.default is p.empty]}"
    for position, parameter in enumerate(listed):
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"python {name}({parameter.name}{default})"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"python {name}({parameter.name}) at {position}"


async def protocol(folder):
    model, old, new = ((folder / n).as_uri() for n in ("convnet.onnx", "branches.onnxtxt", "edited.onnxtxt"))
    part, broken = (folder / "served.onnx").as_uri(), (folder / "misspelt_input.pbtxt").as_uri()
    async with running_server() as client:
        lines = [f"lsp offers {name}" for name in client.capabilities]
        lines += [f"lsp command {name}" for name in client.capabilities["executeCommandProvider"]["commands"]]
        (weight, *_) = (await client.command("graphdot.searchGraph", uri=model, query="stem.weight"))["hits"]
        calls = [
            ("renderGraph", {"uri": model, "format": "svg", "options": {"shapes": "wait"}, "preview": "p"}),
            ("renderGraph", {"uri": broken, "options": {"shapes": "off"}}),
            ("renderGraph", {"uri": model, "options": {"style": "nothing"}}),
            ("renderGraph", {"uri": (folder / "gone.onnx").as_uri()}),
            ("listOptions", {}),
            ("describeNode", {"uri": model, "key": "|node|/stem/Relu_output_0"}),
            ("describeNode", {"uri": model, "key": weight["key"]}),
            ("describeNode", {"uri": broken, "position": {"line": 1, "character": 15}}),
            ("searchGraph", {"uri": model, "query": "op:Conv", "limit": 1}),
            ("readValues", {"uri": model, "key": weight["key"], "count": 2}),
            ("graphText", {"uri": model}),
            ("pinShapes", {"uri": model, "inputShapes": {}, "dims": {"batch": 2}}),
            ("diffGraphs", {"uri": new, "old": old}),
            ("renderDiff", {"uri": new, "old": old}),
            ("describeChange", {"uri": new, "old": old, "key": "|node|shifted"}),
            ("extractGraph", {"uri": model, "target": part, "outputs": ["/stem/Relu"], "force": True}),
            ("releaseGraph", {"uri": model}),
        ]
        for name, argument in calls:
            try:
                lines += keys(f"lsp {name} ", await client.command(f"graphdot.{name}", **argument))
            except ResponseError as error:
                lines.append(f"lsp {name} fails with {error.code}")
        for option in (await client.command("graphdot.listOptions"))["options"]:
            lines.append(f"option {option['name']}: {option['type']} = {option['default']}")
            lines += [f"option {option['name']} {choice}" for choice in option["choices"] or ()]
        # A setting is heeded if a bad value for it is refused.
        for setting in SETTINGS:
            client.notify("workspace/didChangeConfiguration", {"settings": {"graphdot": {setting: 1}}})
        uri = client.open(folder / "triton.pbtxt")
        client.edit(uri, (0, 0), (0, 0), " ")
        lines += keys("lsp graphChanged ", await client.changed(uri, "edited"))
        warnings = str([params for method, params in client.notifications if method == "window/showMessage"])
    return lines + [f"lsp setting {setting}" for setting in SETTINGS if setting in warnings]


def extension():
    offered = json.loads((ROOT / "vscode-client/package.json").read_text(encoding="utf-8"))["contributes"]
    yield from (f"vscode command {command['command']}" for command in offered["commands"])
    yield from (f"vscode editor {editor['viewType']}" for editor in offered["customEditors"])
    yield from (f"vscode language {language['id']}" for language in offered["languages"])
    sections = offered["configuration"]
    for section in sections if isinstance(sections, list) else [sections]:
        for name, setting in section["properties"].items():
            yield f"vscode setting {name}: {setting['type']} = {setting['default']!r}"
            yield from (f"vscode setting {name} {choice!r}" for choice in setting.get("enum", ()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print("\n".join(sorted(surface(Path(name)))))
