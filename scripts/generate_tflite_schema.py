"""Writes TensorFlow Lite's FlatBuffer schema as JSON, from the installed LiteRT's generated reader."""

import importlib.util
import json
import re
from pathlib import Path

TARGET = Path(__file__).resolve().parents[1] / "server/graphdot/dialects/tflite/schema.json"

_ENUM = re.compile(r"^class (\w+)\(object\):\n((?:    \w+ = -?\d+\n)+)", re.M)
_TABLE = re.compile(r"^class (\w+)\(object\):\n    __slots__ = \['_tab'\]\n((?:    .*\n|\n)+)", re.M)
_FIELD = r"^def {table}Add(\w+)\(builder, (\w+)\):\n    builder.Prepend(\w+)Slot\((\d+), .*, (\S+)\)$"


def main() -> None:
    spec = importlib.util.find_spec("ai_edge_litert")
    assert spec and spec.origin, "install ai-edge-litert"
    source = Path(spec.origin).with_name("schema_py_generated.py").read_text(encoding="utf-8")
    enums = {
        name: {number: member for member, number in re.findall(r"(\w+) = (-?\d+)", body)}
        for name, body in _ENUM.findall(source)
    }
    tables = {name: _fields(source, name, body) for name, body in _TABLE.findall(source)}
    sections = [
        f'"{title}": {{\n'
        + ",\n".join(f'"{name}": {json.dumps(entry)}' for name, entry in entries.items())
        + "\n}"
        for title, entries in (("enums", enums), ("tables", tables))
    ]
    TARGET.write_text("{\n" + ",\n".join(sections) + "\n}\n", encoding="utf-8")


def _fields(source: str, table: str, accessors: str) -> list[tuple[str, int, str, float]]:
    """Each field's name, slot, type and default."""
    fields = []
    for accessor, name, stored, slot, default in re.findall(_FIELD.format(table=table), source, re.M):
        of_type = stored.lower()
        if stored == "UOffsetTRelative":
            of_type = _pointed_type(source, name, _method(accessors, accessor))
        snake_case = re.sub("(?=[A-Z])", "_", name).lower().rstrip("_")
        fields.append((snake_case, int(slot), of_type, json.loads(default)))
    return fields


def _method(accessors: str, name: str) -> str:
    found = re.search(rf"    def {name}\(self.*\n(?:        .*\n)+", accessors)
    assert found, name
    return found[0]


def _pointed_type(source: str, name: str, method: str) -> str:
    """`string`, a table's name, `[ITEM]` for a vector, or `union NAME`."""
    if "_tab.Union(" in method:
        creator = re.search(rf"self\.{name} = (\w+)Creator\(", source)
        assert creator, name
        return f"union {creator[1]}"
    table = re.search(r"obj = (\w+)\(\)", method)
    number = re.search(r"number_types\.(\w+)Flags, a \+", method)
    item = table[1] if table else number[1].lower() if number else "string"
    return f"[{item}]" if "(self, j)" in method else item


if __name__ == "__main__":
    main()
