"""On valid text, the parser agrees with protobuf's own."""

import random

import onnx
import pytest
from google.protobuf import text_format
from google.protobuf.descriptor import FieldDescriptor

from graphdot.cancel import NEVER
from graphdot.dialects.registry import load
from graphdot.protobuf.build import build_with_faults
from graphdot.protobuf.parser import Parser
from graphdot.protobuf.schema import message_type
from graphdot.reading.read import read_path, read_text
from tests.support.files import corpus, graph_files
from tests.support.samples import sample

TYPES = ["tensorflow.GraphDef", "tensorflow.SavedModel", "onnx.ModelProto"]
FLOATS = ["1", "-2.5", ".5", "3.", "1e3", "-1.5E-3", "2f", "0.25F", "inf", "-inf", "Infinity", "0"]
STRING_PIECES = [
    "a",
    "node {",
    "}",
    "#",
    "é",
    "😀",
    " ",
    ">",
    r"\n",
    r"\\",
    r"\"",
    r"\'",
    r"\303\251",
    r"\x41 ",
    r"\u00e9",
    r"\7 ",
]


class Writer:
    """Writes a random message of a type, in a random one of all the ways that the grammar allows."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def fields(self, of_type, depth):
        rng, parts, oneofs = self.rng, [], set()
        fields = list(of_type.fields.values())
        rng.shuffle(fields)
        for field in fields:
            structural = field.name in (
                "node",
                "node_def",
                "graph",
                "graph_def",
                "meta_graphs",
                "library",
                "function",
            )
            if field.containing_oneof in oneofs or (not structural and rng.random() > 0.8 / (1 + depth / 3)):
                continue
            child = of_type.child(field.name)
            if child and (depth > 6 or child.name == "Any"):
                continue
            oneofs |= {field.containing_oneof} - {None}
            values = [
                self.value(field, child, depth) for _ in range(rng.randint(1, 2) if field.is_repeated else 1)
            ]
            colon = rng.choice([":", ""]) if child else ":"
            if field.is_repeated and rng.random() < 0.3:
                values, colon = [f"[{self.gap()}{f'{self.gap()},'.join(values)}{self.gap()}]"], ":"
            parts += [
                f"{field.name}{self.gap()}{colon}{self.gap()}{value}{rng.choice(['', '', ',', ' ;'])} "
                for value in values
            ]
        return self.gap().join(["", *parts, ""])

    def value(self, field, child, depth):
        rng = self.rng
        if child:
            opener, closer = rng.choice(["{}", "{}", "<>"])
            return opener + self.fields(child, depth + 1) + closer
        if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
            quotes = rng.choices('""\'', k=rng.choice([1, 1, 2]))
            return self.gap().join(
                q + "".join(rng.choices(STRING_PIECES, k=rng.randint(0, 3))) + q for q in quotes
            )
        if field.enum_type:
            value = rng.choice(list(field.enum_type.values))
            return rng.choice([value.name, str(value.number)])
        if field.cpp_type == FieldDescriptor.CPPTYPE_BOOL:
            return rng.choice(["true", "False", "t", "f", "1", "0"])
        if field.cpp_type in (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE):
            return rng.choice(FLOATS)
        signed = field.cpp_type in (FieldDescriptor.CPPTYPE_INT32, FieldDescriptor.CPPTYPE_INT64)
        return rng.choice(["", "-" * signed]) + rng.choice(["0", "7", "0x1F", "017", "2147483647"])

    def gap(self):
        return self.rng.choice(["", " ", " ", "\n  ", "\t", "\r\n", ' # it\'s a "comment" }\n'])


@pytest.mark.parametrize("type_name", TYPES)
@pytest.mark.parametrize("seed", range(25))
def test_random_valid_text_gives_protobufs_message(type_name, seed):
    load(type_name.partition(".")[0])
    of_type = message_type(type_name)
    # The first field tells the dialect.
    head = {
        "GraphDef": 'node { op: "A" } ',
        "SavedModel": "meta_graphs {} ",
        "ModelProto": "opset_import {} ",
    }
    text = head[of_type.name] + Writer(seed).fields(of_type, 0)
    wanted = text_format.Parse(text, of_type.new())

    parser = Parser(text, [of_type])
    assert build_with_faults(text, parser.parse_all(), of_type, parser.faults) == (wanted, [])
    model = read_text(text)
    assert model.find_syntax_problems(NEVER) == []
    assert model.proto == wanted


@pytest.mark.parametrize(
    "name",
    [
        n
        for n in graph_files("tf-text", "tf-saved", "onnx-text")
        if not str(n).endswith((".pb", "json", "onnxtext"))
    ],
)
def test_real_text_gives_protobufs_message(name):
    model = read_path(corpus(name))
    wanted = text_format.Parse(corpus(name).read_text(encoding="utf-8"), type(model.proto)())
    assert model.find_syntax_problems(NEVER) == []
    assert _without_payloads(model.proto, wanted) == wanted


def _without_payloads(ours, theirs):
    """Clears, in both, the tensors that were left out of ours."""
    pending = [(ours, theirs)]
    while pending:
        a, b = pending.pop()
        for field, value in a.ListFields():
            if field.name == "omitted":
                b.ClearField(value.field)
                a.ClearField("omitted")
            elif field.message_type and not field.is_repeated:
                pending.append((value, getattr(b, field.name)))
            elif field.message_type and not field.message_type.GetOptions().map_entry:
                pending += zip(value, getattr(b, field.name), strict=True)
            elif field.message_type and field.message_type.fields_by_name["value"].message_type:
                pending += [(value[key], getattr(b, field.name)[key]) for key in value]
    return ours


def _normal(message):
    """ONNX's parser sets empty strings that ours leaves unset."""
    return "".join(
        line for line in str(message).splitlines() if line.strip() not in ('domain: ""', 'name: ""')
    )


def test_textual_syntax_gives_onnxs_message():
    text = sample("branches.onnxtxt")
    model = read_text(text)
    assert model.find_syntax_problems(NEVER) == []
    assert _normal(model.proto) == _normal(
        onnx.parser.parse_model(text.replace("(x, , top)", '(x, "", top)'))
    )


@pytest.mark.parametrize("name", graph_files("onnx-binary"))
def test_real_models_printed_by_onnx_read_back(name):
    printed = onnx.printer.to_text(onnx.load(corpus(name), load_external_data=False))
    try:
        wanted = onnx.parser.parse_model(printed)
    except onnx.parser.ParseError:
        pytest.skip("ONNX cannot read its own printout of this model")
    model = read_text(printed)
    assert model.find_syntax_problems(NEVER) == []
    wanted = type(model.proto).FromString(wanted.SerializeToString())
    assert _normal(_without_payloads(model.proto, wanted)) == _normal(wanted)
