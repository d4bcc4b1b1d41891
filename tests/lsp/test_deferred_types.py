"""The protocol's classes behave the same when attrs finishes them late."""

import subprocess
import sys

DESCRIBE = """
import attrs, inspect
from lsprotocol import converters, types
converter = converters.get_converter()
for name, cls in sorted(types.ALL_TYPES_MAP.items()):
    if isinstance(cls, type) and attrs.has(cls):
        fields = [(f.name, str(f.type), repr(f.default), bool(f.validator)) for f in attrs.fields(cls)]
        print(name, fields, list(inspect.signature(cls.__init__).parameters), cls.__hash__)
edit = types.TextEdit(types.Range(types.Position(1, 2), types.Position(3, 4)), "x")
plain = converter.unstructure(edit)
print(edit, plain, converter.structure(plain, types.TextEdit) == edit, edit.range.start < edit.range.end)
"""
DEFER = """
from graphdot.lsp.deferred_types import import_protocol_types
import_protocol_types()
from lsprotocol import converters, types
converters.get_converter()
assert not isinstance(vars(types.Hover)["__attrs_attrs__"], tuple)
"""


def test_every_class_is_as_attrs_makes_it():
    late, usual = (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        for code in (DEFER + DESCRIBE, DESCRIBE)
    )
    assert len(usual.splitlines()) > 500
    assert late == usual
