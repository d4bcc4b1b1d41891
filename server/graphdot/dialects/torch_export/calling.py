"""How the module is called. A graph's inputs and outputs are flat, and their trees are stored apart."""

from collections.abc import Iterator, Sequence

from graphdot.dialects.json_reading import parse_json
from graphdot.dialects.torch_export.arguments import Json


def _tree(graph_module: Json, key: str) -> Json:
    """None where the archive has none."""
    for entry in graph_module.get("module_call_graph", ()):
        if not entry["fqn"] and entry.get("signature"):
            return parse_json(entry["signature"][key])[1]
    return None


def call_form(graph_module: Json, inputs: Sequence[str]) -> str:
    """`x, *, mask, scale=0.5`, from the text for each of the user's inputs."""
    tree = _tree(graph_module, "in_spec")
    parts = tree["children_spec"] if tree else []
    positional = len(list(_paths(parts[0]))) if len(parts) == 2 else len(inputs)
    return ", ".join([*inputs[:positional], *["*"] * (positional < len(inputs)), *inputs[positional:]])


def output_keys(graph_module: Json) -> list[str]:
    """For each of the user's outputs: its key, such as `logits`, or nothing if it has only a position."""
    tree = _tree(graph_module, "out_spec")
    paths = _paths(tree) if tree else ()
    return [".".join(path) if not all(step.isdigit() for step in path) else "" for path in paths]


def _paths(tree: Json) -> Iterator[tuple[str, ...]]:
    if tree["type"] is None:
        yield ()
        return
    children = tree["children_spec"]
    for key, child in zip(_keys(tree["context"], len(children)), children, strict=True):
        yield from ((key, *path) for path in _paths(child))


def _keys(context: Json, count: int) -> list[str]:
    """Dictionaries and most classes have their keys as the context, but a class may write anything there."""
    try:
        keys = parse_json(context) if isinstance(context, str) else context
    except ValueError:
        keys = None
    # A dataclass lists the fields that are set, and then those that are None.
    if isinstance(keys, list) and keys and isinstance(keys[0], list):
        keys = keys[0]
    return list(map(str, keys if isinstance(keys, list) and len(keys) == count else range(count)))
