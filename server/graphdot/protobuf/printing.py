"""A binary model as protobuf text: small tensors as numbers, and a comment in place of each large one."""

import re
from collections.abc import Mapping

from google.protobuf import descriptor_pool, text_format

from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import format_scalar
from graphdot.ir.graph import Model
from graphdot.protobuf.fingerprints import fingerprints_of
from graphdot.protobuf.pieces import copied
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tensors import TensorFields, tensors_in, type_of_message
from graphdot.text.wording import with_article

# The comment, with or without the fingerprint that the first release did not print.
LEFT_OUT = re.compile(r"#[ \t]*\w+: ([\d,]+) (bytes|characters) left out(?: \(weight ([0-9a-f]+)\))?")

_OMITTED = re.compile(r'^( *)omitted \{\n *offset: (\d+)\n *length: (\d+)\n *field: "(\w+)"\n *\}$', re.M)
_REMARK = re.compile(r'^( *)omitted \{\n *field: "(.*)"\n *\}$', re.M)
_SHOWN_HALVES = 16


def as_text(model: Model, fields: TensorFields) -> str:
    """Reads back as the same graph. It holds no offsets, so it stays the same while the model does."""
    if model.proto is None:
        raise UnreadableFile(f"{with_article(model.format)} file is text already")
    shown = with_numbers(model.proto, fields)
    for held in tensors_in(shown):
        _explain_bits(held.tensor, fields)
    fingerprints: Mapping[int, str] = fingerprints_of(model).shortest() if model.source else {}
    unit = "characters" if model.text else "bytes"

    def comment(match: re.Match[str]) -> str:
        which = f" (weight {fingerprints[int(match[2])]})" if fingerprints else ""
        return f"{match[1]}# {match[4]}: {int(match[3]):,} {unit} left out{which}"

    return _REMARK.sub(r"\1# \2", _OMITTED.sub(comment, printed(shown)))


def with_numbers(message: Proto, fields: TensorFields) -> Proto:
    """A copy that holds its small tensors as the text does."""
    shown = copied(message)
    for held in tensors_in(shown):
        fields.unpack(held.tensor)
    return shown


def printed(message: Proto) -> str:
    """In protobuf's usual layout, but with the numbers of a tensor in one list."""
    # `str` is quicker, but before protobuf 6.31 it leaves the backslashes in bytes unescaped.
    # With no types to look up, an `Any` is printed as its bytes, whatever else this process has imported.
    text = text_format.MessageToString(
        message, as_utf8=True, descriptor_pool=descriptor_pool.DescriptorPool()
    )
    names = "|".join(sorted(set[str]().union(*type_of_message(message).schema.payloads.values())))
    run = re.compile(rf"^( *)({names}): [\w.+-]+\n(?:\1\2: [\w.+-]+\n)+", re.M)
    return run.sub(lambda match: f"{match[1]}{match[2]}: [{', '.join(match[0].split()[1::2])}]\n", text)


def _explain_bits(tensor: Proto, fields: TensorFields) -> None:
    """Protobuf lists 16-bit floats by their bits. Their values ride in `omitted`, to become a comment."""
    dtype = fields.type_of(tensor).dtype
    if dtype in ("float16", "bfloat16") and not tensor.HasField("omitted"):
        bits = getattr(tensor, fields.listings[dtype].field)
        if values := elements.from_numbers(bits[:_SHOWN_HALVES], dtype):
            more = ", ..." * (len(bits) > _SHOWN_HALVES)
            tensor.omitted.field = f"as {dtype}: {', '.join(map(format_scalar, values))}{more}"
