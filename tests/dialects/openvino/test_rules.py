"""Single layers. The shapes and the refusals are those of OpenVINO 2026.5."""

import shutil

import pytest

import graphdot
from graphdot.dialects.openvino.compression import scaling
from graphdot.reading.read import read_text
from tests.dialects.openvino.support import MADE, layer, net, one_layer


def shape(text):
    model = read_text(text)
    return graphdot.shapes(model).outputs(model.main.node("y"))[0].shape


def with_constant(tmp_path, text, name, data, dtype):
    """The Parameter of that name becomes a Const."""
    before, _, rest = text.partition(f'name="{name}" type="Parameter"')
    rest = rest.replace('element_type="f32"', f'element_type="{dtype}" offset="0" size="{len(data)}"', 1)
    (tmp_path / "m.xml").write_text(f'{before}name="{name}" type="Const"{rest}')
    (tmp_path / "m.bin").write_bytes(data)
    return graphdot.load(tmp_path / "m.xml")


def codes(model):
    return [problem.code for problem in graphdot.check(model, shapes=True)]


def test_without_auto_broadcast_no_size_stretches():
    assert shape(one_layer("Add", [[2, "?"], [2, 1]], auto_broadcast="none")) == (2, 1)
    assert codes(read_text(one_layer("Add", [[2, 1], [2, 3]], auto_broadcast="none"))) == ["shape-mismatch"]


@pytest.mark.parametrize(
    ("data", "found"), [([1], []), ([2, "?"], []), ([3], ["shape-mismatch"]), ([1, 2, 1], ["shape-mismatch"])]
)
def test_a_broadcast_stretches_only_its_data(tmp_path, data, found):
    text = one_layer("Broadcast", [data, [2]], mode="numpy")
    assert codes(with_constant(tmp_path, text, "x1", bytes([2, 1]), "u8")) == found


@pytest.mark.parametrize(
    ("masked", "shrunk", "expected"), [(1, 1, (5,)), (0, 1, (5,)), (0, 0, (None, 5)), (1, 0, (4, 5))]
)
def test_a_strided_slice_with_open_bounds(masked, shrunk, expected):
    masks = {"begin_mask": masked, "end_mask": masked, "shrink_axis_mask": shrunk}
    assert shape(one_layer("StridedSlice", [[4, 5], [1], [1]], **masks)) == expected


def test_a_vector_is_never_transposed():
    model = read_text(one_layer("MatMul", [[4], [4, 5]], transpose_a="true"))
    assert graphdot.costs(model).total.flops == 2 * 4 * 5


@pytest.mark.parametrize(
    ("start", "end", "part", "turns"), [(0, -1, 1, 10), (2, 5, 1, 4), (-2, 3, 1, 6), (2, 7, 2, 3)]
)
def test_a_tensor_iterator_over_a_part_of_its_input(start, end, part, turns):
    inside = f"""<port_map>
        <input axis="0" external_port_id="0" internal_layer_id="0"
            start="{start}" end="{end}" part_size="{part}"/>
        <output axis="0" external_port_id="1" internal_layer_id="100" start="0" end="-1" part_size="{part}"/>
        </port_map><body>{net([[part, 4]], layer("ReLU", 1))}</body>"""
    text = one_layer("TensorIterator", [[10, 4]], inside)
    assert shape(text) == (turns * part, 4)
    assert graphdot.costs(read_text(text)).total.flops == turns * part * 4


@pytest.mark.parametrize(("condition", "flops"), [(1, 4), (0, 5 * 4)])
def test_an_if_costs_the_branch_that_is_taken(tmp_path, condition, flops):
    links = '<input external_port_id="1" internal_layer_id="0"/>'
    links += '<output external_port_id="2" internal_layer_id="100"/>'
    inside = "".join(
        f"<{side}_port_map>{links}</{side}_port_map><{side}_body>{net([[4]], layer(op, 1))}</{side}_body>"
        for side, op in (("then", "ReLU"), ("else", "SoftMax"))
    )
    model = with_constant(tmp_path, one_layer("If", [[], [4]], inside), "x0", bytes([condition]), "boolean")
    assert graphdot.costs(model).total.flops == flops


def test_an_empty_element_ends_before_the_closing_tag_of_its_parent():
    text = one_layer("ReLU", [[4]])
    model = read_text(text)
    assert model.member_at(text.index('to-layer="100"') + 11) is not None
    assert model.member_at(text.index("</edges>") + 3) is None


def test_a_decompression_without_an_output_has_no_scales(tmp_path):
    before, name, rest = (MADE / "convnet.xml").read_text().partition('name="Multiply_43"')
    (tmp_path / "m.xml").write_text(before + name + rest.replace("output>", "other>", 2))
    shutil.copy(MADE / "convnet.bin", tmp_path / "m.bin")
    graph = graphdot.load(tmp_path / "m.xml").main
    assert scaling(graph, graph.node("Convert_39")) is None
