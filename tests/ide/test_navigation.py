import pytest

from graphdot.ide import hierarchy
from graphdot.ide.outline import find_symbols, outline
from graphdot.ide.references import definition, occurrences, symbol_at
from tests.support.editing import at, lines_of, snapshot_of, with_cursor
from tests.support.samples import node, placeholder, sample


@pytest.mark.parametrize(
    ("name", "place", "defined", "used"),
    [
        ("functions.pbtxt", 'input: "¦x"', 'name: "⟦x⟧"', ['input: "⟦x⟧"', "loc:@⟦x⟧"]),
        ("functions.pbtxt", 'input: "¦x"\n      input: "k', 'input_arg { name: "⟦x⟧"', ['input: "⟦x⟧"']),
        ("functions.pbtxt", '"split:¦1"', 'name: "⟦split⟧"', ['"⟦split⟧:1"']),
        ("functions.pbtxt", '"¦^ready"', 'name: "⟦ready⟧"', ['"^⟦ready⟧"']),
        ("functions.pbtxt", '"¦top:values:0"', 'name: "⟦top⟧"', ['"⟦top⟧:indices:0"', '"⟦top⟧:values:0"']),
        ("functions.pbtxt", 'func { name: "¦largest"', 'name: "⟦largest⟧"', ['func { name: "⟦largest⟧"']),
        ("functions.pbtxt", 'ret { key: "¦y"', 'output_arg { name: "⟦y⟧"', ['ret { key: "⟦y⟧"']),
        (
            "saved_model.pbtxt",
            'name: "¦x"',
            'name: "⟦x⟧"',
            ['input: "⟦x⟧"', 'value: "⟦x⟧:0"', 'name: "⟦x⟧:0"'],
        ),
        (
            "branches.pbtxt",
            'input: "¦scaled"',
            'output: "⟦scaled⟧"',
            ['input: "⟦scaled⟧"', 'name: "⟦scaled⟧"'],
        ),
        ("branches.pbtxt", 'op_type: "¦shifted"', 'name: "⟦shifted⟧"', ['op_type: "⟦shifted⟧"']),
        ("branches.onnxtxt", "Clip (¦x", "(float[batch,3] ⟦x⟧,", ["Mul (⟦x⟧", "Clip (⟦x⟧"]),
        ("branches.onnxtxt", "Add (¦value", "(⟦value⟧) =>", ["Add (⟦value⟧"]),
        ("branches.onnxtxt", "local.¦shifted", "⟦shifted⟧ <by: float", ["local.⟦shifted⟧"]),
        ("mediapipe.pbtxt", 'stream: "¦frames"', '"IMAGE:⟦frames⟧"', ['input_stream: "⟦frames⟧"']),
        (
            "triton.pbtxt",
            '"input" value: "¦resized"',
            '"RESIZED" value: "⟦resized⟧"',
            ['"input" value: "⟦resized⟧"'],
        ),
    ],
)
def test_definition_and_references(name, place, defined, used):
    snapshot, offset = with_cursor(at(name, place))
    symbol = symbol_at(snapshot.model, offset)
    assert defined in lines_of(snapshot, [definition(symbol)])[0]
    found = occurrences(snapshot, symbol)
    assert [o.span for o in found if o.defines] == [definition(symbol)]
    lines = lines_of(snapshot, [o.span for o in found if not o.defines])
    assert len(lines) == len(used) and all(part in line for part, line in zip(used, lines, strict=True)), (
        lines
    )


def test_a_subgraphs_own_name_hides_the_outer_one():
    body = "b (float x) => (float r) { r = Add (x, outer) }"
    snapshot, offset = with_cursor(
        f"g (float ¦x) => (y) {{\n outer = Neg (x)\n y = SequenceMap <body = {body}> (x)\n}}"
    )
    assert len(occurrences(snapshot, symbol_at(snapshot.model, offset))) == 3


def test_navigation_works_beside_half_typed_text():
    snapshot, offset = with_cursor(placeholder("x") + 'node { name: "a" inp\n' + node("b", "Relu", "¦a"))
    assert lines_of(snapshot, [definition(symbol_at(snapshot.model, offset))]) == ['node { name: "⟦a⟧" inp']


@pytest.mark.parametrize(
    ("name", "place", "producers", "consumers"),
    [
        ("functions.pbtxt", 'op: "¦Split"', ["split/axis", "x"], ["call"]),
        ("branches.onnxtxt", "¦If", ["flag", "multiply", "x"], ["y"]),
        ("branches.pbtxt", 'input: "¦scaled"', ["x", "scale"], ["a"]),
        ("mediapipe.pbtxt", '"¦blur"', ["FlowLimiterCalculator"], ["smoothed", "FlowLimiterCalculator"]),
        ("triton.pbtxt", '"¦network"', ["resize"], ["SCORES"]),
    ],
)
def test_call_hierarchy(name, place, producers, consumers):
    snapshot, offset = with_cursor(at(name, place))
    link = hierarchy.link_at(snapshot, offset)
    assert [found.member.label for found in hierarchy.producers(snapshot, *link)] == producers
    assert [found.member.label for found in hierarchy.consumers(snapshot, *link)] == consumers


def tree(entries, around=None):
    for entry in entries:
        assert entry.extent.start <= entry.name_span.start <= entry.name_span.end <= entry.extent.end
        assert around is None or around.start <= entry.extent.start <= entry.extent.end <= around.end
    return " ".join(e.name + (f"({tree(e.children, e.extent)})" if e.children else "") for e in entries)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("functions.pbtxt", "x split(axis) split ready call largest(x k top places y)"),
        ("saved_model.pbtxt", "serve(x y features scores) train(step)"),
        (
            "branches.onnxtxt",
            "scale x flag y multiply chosen(0(then_branch(a a) else_branch(b top b))) y"
            " shifted(value result offset result)",
        ),
        ("mediapipe.pbtxt", "frames FlowLimiterCalculator blur smoothed"),
        ("triton.pbtxt", "resize network IMAGE SCORES"),
    ],
)
def test_outline(name, wanted):
    assert tree(outline(snapshot_of(sample(name)))) == wanted


def test_the_outline_of_a_large_graph_keeps_its_scopes():
    snapshot = snapshot_of("".join(node(f"s{n % 2}/inner/n{n}", "Relu") for n in range(5001)))
    assert tree(outline(snapshot)) == "s0(inner) s1(inner)"
    assert [entry.name for entry in find_symbols(snapshot, "n4999", 5)] == ["s1/inner/n4999"]
