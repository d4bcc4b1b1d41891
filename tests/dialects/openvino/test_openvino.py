"""OpenVINO models, against OpenVINO's own answers."""

import json
import random
import re
import shutil
from collections import Counter

import numpy as np
import pytest

import graphdot
from graphdot.dialects.openvino.scopes import scope_of
from tests.dialects.openvino.support import MADE
from tests.support.client import ResponseError, running_server
from tests.support.files import shared
from tests.support.window import position_of

EXPECTED = json.loads((MADE / "expected.json").read_text())
CONVNET = (MADE / "convnet.xml").read_text()


def saved(folder, content, name="convnet"):
    shutil.copy(MADE / f"{name}.bin", folder / "mön modèle.bin")
    path = folder / "mön modèle.xml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def shapes_of(model, **pins):
    shapes = graphdot.shapes(model, **pins)
    return {node.name: [each.shape for each in shapes.outputs(node)] for node in model.main.nodes}


@pytest.mark.parametrize("name", ["decoder", "resnet8_quant"])
@pytest.mark.slow
def test_real_models_agree_with_the_library(name):
    expected = json.loads((shared("models") / "expected.json").read_text())[f"openvino/{name}.xml"]
    model = graphdot.load(shared("models") / "openvino" / f"{name}.xml")
    assert Counter(node.op for graph in model.graphs for node in graph.nodes) == expected["ops"]
    found = {name: list(shapes[0]) for name, shapes in shapes_of(model).items()}
    assert {name: found[name] for name in expected["shapes"]} == expected["shapes"]
    assert graphdot.check(model, shapes=True) == []


@pytest.mark.parametrize("name", EXPECTED)
def test_pinned_shapes_are_those_of_a_reshaped_model(name):
    model = graphdot.load(MADE / f"{name}.xml")
    found = shapes_of(model, input_shapes=EXPECTED[name]["pins"])
    # OpenVINO merges equal layers as it reads.
    expected = EXPECTED[name]["shapes"]
    assert {layer: list(map(list, found[layer])) for layer in expected} == expected
    assert graphdot.check(model, shapes=True) == []


def test_costs_equal_those_of_the_models_that_were_converted():
    def costs(name, *ops, **pins):
        model = graphdot.load(shared("models") / name)
        found = graphdot.costs(model, input_shapes=pins)
        return found.total.parameters, sum(found.node(n).flops for n in model.main.nodes if n.op in ops)

    assert costs("openvino/decoder.xml", "MatMul", tokens="2,16") == costs(
        "pytorch/decoder.onnx", "MatMul", tokens="2,16"
    )
    assert costs("openvino/resnet8_quant.xml")[0] == costs("tflite/resnet8_quant.tflite")[0]


def test_a_loop_counts_each_turn_and_a_compressed_weight_has_no_scales():
    total = graphdot.costs(MADE / "bodies.xml", input_shapes={"x": "3,4"}).total
    assert (total.parameters, total.flops) == (16, 5 * 2 * 3 * 4 * 4 + 3 * 4)
    assert graphdot.costs(MADE / "convnet.xml").total.parameters == 108 + 36 + 72 + 10


def test_weights_are_read_and_compared(tmp_path):
    path = saved(tmp_path, CONVNET)
    stored = graphdot.read_weight(path, "head.weight")
    offset = int(re.search(r'element_type="u8" shape="5, 2" offset="(\d+)"', CONVNET)[1])
    data = bytearray(path.with_suffix(".bin").read_bytes())
    assert (stored.dtype, stored.tobytes()) == (np.uint8, data[offset : offset + 10])
    data[offset] ^= 8
    path.with_suffix(".bin").write_bytes(data)
    (changed,) = graphdot.diff(MADE / "convnet.xml", path).weights
    assert (changed.name, changed.max_error) == ("head.weight", 8 * 0.25)

    for content in (data[:100], None):
        path.with_suffix(".bin").write_bytes(content) if content else path.with_suffix(".bin").unlink()
        problems = graphdot.check(path, shapes=True)
        assert [(p.code, p.severity) for p in problems] == [("missing-external-data", "warning")]
        assert "Convolution" in graphdot.render(path).dot


@pytest.mark.parametrize(
    "content",
    [
        CONVNET.replace("\n", "\r\n"),
        CONVNET.encode("utf-8-sig"),
        re.sub(r">\s+<", "><", CONVNET).replace('"', "'"),
        CONVNET.replace("<net ", "<!-- größe 😀 -->\n<!DOCTYPE net>\n<net "),
        CONVNET.replace('version="1.0"', 'version="1.0" encoding="ISO-8859-1"').replace("<dim>4", "<dim> 4 "),
    ],
    ids=range(5),
)
def test_a_file_as_people_save_it(tmp_path, content):
    model = graphdot.load(saved(tmp_path, content))
    assert not graphdot.diff(MADE / "convnet.xml", model)
    assert model.text.slice(*model.main.span(model.main.node("stem/conv"), "name")) == "stem/conv"


@pytest.mark.parametrize(
    ("old", "new", "code", "marked"),
    [
        ('<edge from-layer="0"', '<edge from-layer="99"', "unknown-input", "99"),
        ('<edge from-layer="0" from-port="0"', '<edge from-layer="0" from-port="7"', "bad-port", "7"),
        ('type="ReLU"', 'type="Relux"', "unknown-op", "Relux"),
        ('shape="4, 3, 3, 3"', 'shape="6, 2, 3, 3"', "shape-mismatch", None),
        ('strides="2, 2"', 'strides="1, 1"', "stale-shape", None),
        ('size="432"', 'size="400"', "bad-tensor", "400"),
    ],
)
def test_a_fault_is_on_its_line(tmp_path, old, new, code, marked):
    model = graphdot.load(saved(tmp_path, CONVNET.replace(old, new, 1)))
    (problem,) = graphdot.check(model, shapes=True)
    assert problem.code == code
    assert model.text.slice(*problem.span) == marked if marked else problem.member.name == "stem/conv"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CONVNET[:3000], r"not valid XML: the file ends inside .*cut short \(line \d+\)"),
        (CONVNET.replace("</output>", "</input>", 1), "this does not close <output>"),
        (CONVNET.replace("<net ", '<!DOCTYPE net [<!ENTITY a "b">]>\n<net '), "none is ever expanded"),
        (CONVNET.replace('version="11"', 'version="7"'), "IR version 7"),
        ('<net version="11">' + "<a>" * 500, "nested more than"),
        ('<net version="2"><host/></net>', "no <layers>"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_gets_one_line(tmp_path, content, said):
    with pytest.raises(graphdot.UnreadableFile, match=said):
        graphdot.load(saved(tmp_path, content))


@pytest.mark.slow
def test_no_damage_gives_a_traceback(tmp_path):
    rng = random.Random(20)
    complaints = 0
    for _ in range(120):
        name = rng.choice(list(EXPECTED))
        text = (MADE / f"{name}.xml").read_text()
        for _ in range(rng.randint(1, 3)):
            found = rng.choice(
                list(re.finditer(r'(?<==")[^"]*|(?<=<dim>)[^<]*|<(edge|data|input|output) [^>]*/>', text))
            )
            new = rng.choice(
                ["", "0", "1", "-1", "3", "9" * 19, "x", "1,1", "nan", "Concat", "Result", "Loop"]
            )
            text = text[: found.start()] + ("" if found[1] else new) + text[found.end() :]
        try:
            model = graphdot.load(saved(tmp_path, text, name))
            complaints += bool(graphdot.check(model, shapes=True))
            assert graphdot.render(model).dot and graphdot.costs(model)
            graphdot.weights(model)
        except graphdot.UnreadableFile as error:
            assert "\n" not in str(error)
    assert complaints > 40


@pytest.mark.parametrize(
    ("name", "scope"),
    [
        ("__module.encoder.layer.0.dense/aten::linear/MatMul", ("encoder", "layer.0", "dense")),
        ("/encoder/layer.0/MatMul", ("encoder", "layer.0")),
        ("model/conv/Relu;model/norm/FusedBatchNorm", ("model", "conv")),
        ("aten::add/Add", ()),
    ],
)
def test_scopes(name, scope):
    assert scope_of(name) == scope


async def test_hover_and_definition_in_the_xml(tmp_path):
    def at(marked):
        return [n - 1 for n in position_of(CONVNET, marked)]

    async with running_server() as client:
        other = client.open("file:///pom.xml", "<project><broken></project>")
        assert await client.diagnostics(other) == []
        uri = client.open(saved(tmp_path, CONVNET))
        await client.changed(uri, "shapes")
        assert "float32 ?×4×8×8" in await client.hover(uri, *at('name="st|em/conv"'))
        assert "output channels" in await client.hover(uri, *at('type="Conv|olution"'))
        for place in ('<edge from-layer="|0"', '<input>\n\t\t\t\t<po|rt id="0"'):
            found = await client.at("definition", uri, *at(place))
            assert list(found["range"]["start"].values()) == at('name="|image"')
        with pytest.raises(ResponseError, match="type over it"):
            await client.at("rename", uri, *at('name="st|em/conv"'), newName="x")
        start = at("</lay|ers>")
        client.edit(uri, start, start, "x")
        (broken,) = await client.diagnostics(uri, bool)
        assert (broken["code"], broken["range"]["start"]["line"]) == ("syntax", start[0])
