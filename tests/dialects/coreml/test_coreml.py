"""Core ML models, against coremltools' own answers."""

import json
import re
import shutil
from collections import Counter
from typing import get_args

import numpy as np
import pytest

import graphdot
from graphdot.dialects.coreml import info, layer_rules, program_rules
from graphdot.dialects.coreml.manifest import MODEL
from graphdot.dialects.coreml.schema import message_type
from graphdot.dialects.coreml.signatures import Family, op_names
from graphdot.reading.read import as_text, read_text
from tests.dialects.coreml.support import ALL, MODELS, SPEC, WEIGHTS, saved, spec_of
from tests.support.client import running_server
from tests.support.files import shared
from tests.support.window import position_of

ANSWERS = json.loads((MODELS / "answers.json").read_text())
# Those of resnet8's convolutions and its dense layer.
RESNET8_FLOPS = 25_003_264


def load(name):
    return graphdot.load(MODELS / name)


def messages(model, **pins):
    return [(problem.code, problem.message) for problem in graphdot.check(model, shapes=True, **pins)]


def layer_flops(model):
    costs = graphdot.costs(model)
    return sum(costs.node(node).flops for node in model.main.nodes if node.info.category == "layer")


@pytest.mark.parametrize("name", ["coreml/basic_pitch.mlpackage", "coreml/classifier.mlmodel"])
def test_other_projects_models(name):
    expected = json.loads((shared("models") / "expected.json").read_text())[name]
    model = graphdot.load(shared("models") / name)
    shapes = graphdot.shapes(model)
    assert (model.format, Counter(node.op for node in model.main.nodes)) == ("coreml", expected["ops"])
    assert {name: list(shapes.tensor(name).shape) for name in expected["shapes"]} == expected["shapes"]
    assert messages(model) == []


@pytest.mark.parametrize("name", [name for name in ALL if name != "resnet8.mlpackage"])
def test_a_sound_model_has_no_problem_and_equals_its_text(name):
    model = load(name)
    text = read_text(as_text(model))
    assert messages(model) == messages(text) == []
    assert not graphdot.diff(model, text)
    assert as_text(text) == as_text(model)
    assert graphdot.costs(text).total == graphdot.costs(model).total


@pytest.mark.parametrize("answer", ANSWERS["zoo"], ids=["default", "other"])
@pytest.mark.parametrize("name", ["zoo.mlpackage", "zoo.mlmodel"])
def test_a_pin_gives_every_shape(name, answer):
    shapes = graphdot.shapes(load(name), input_shapes={"x": answer["input"]})
    assert {name: list(shapes.tensor(name).shape) for name in answer["shapes"]} == answer["shapes"]


@pytest.mark.parametrize("name", ["zoo.mlpackage", "zoo.mlmodel"])
def test_a_flexible_size_is_unknown_and_keeps_to_its_range(name):
    model = load(name)
    assert model.metadata["Shapes of x"] == "(1..4)×4×(8..64)×(8..64); by default 1×4×8×10"
    assert graphdot.shapes(model).tensor("conv_n0").shape == (None, 6, None, None)
    refusal = "'x' cannot be 1×4×8×65: it takes (1..4)×4×(8..64)×(8..64)"
    assert messages(model, input_shapes={"x": "1,4,8,65"}) == [("shape-mismatch", refusal)]


def test_a_classifier_of_rank_5_with_two_image_sizes():
    model = load("classifier.mlmodel")
    shapes = graphdot.shapes(model, input_shapes={"image": "3,8,12"})
    found = [shapes.tensor(name).describe() for name in ("a", "b", "c", "d", "e")]
    assert found == [f"float32 {shape}" for shape in ("12×3×5", "5×6×10", "5×1×1", "7×1×1", "3×1×1")]
    assert shapes.tensor("label").describe() == "string scalar"
    assert model.metadata["Classes"] == "3: cat, dog, owl"
    (refusal,) = messages(model, input_shapes={"image": "3,8,10"})
    assert refusal[1].endswith("it takes 3×8×8, 3×8×12")


@pytest.mark.parametrize("name", ["ios16.mlpackage", "ios18.mlpackage", "linear.mlmodel", "table.mlmodel"])
def test_compressed_weights_are_restored(name):
    model = load(name)
    for weight, values in ANSWERS[name].items():
        found = graphdot.read_weight(model, weight)
        np.testing.assert_allclose(found.ravel(), np.ravel(values), rtol=1e-5, atol=1e-6, err_msg=weight)


def test_a_compressed_weight_counts_its_values_and_its_stored_bytes():
    model = load("ios18.mlpackage")
    first = next(node for node in model.main.nodes if node.op == "linear")
    cost = graphdot.costs(model).node(first)
    # 48 values and 12 offsets of four bits, 12 scales, and a bias of 6.
    assert (cost.parameters, cost.weight_bytes) == (48 + 6, 24 + 6 + 12 * 4 + 6 * 4)
    ways = [node.constant.compression.way for node in model.main.nodes if node.constant]
    assert {"int4", "3-bit palette", "sparse float32", "sparse int4", "sparse 2-bit palette"} <= set(ways)
    assert "sparse int4 6×8" in graphdot.render(model, collapse="none").dot


def test_a_diff_measures_what_quantization_cost():
    found = str(graphdot.diff(MODELS / "classifier.mlmodel", MODELS / "linear.mlmodel"))
    share = re.search(r"conv_weights: error up to [\d.]+ \(([\d.]+)%\)", found)
    assert 1 < float(share[1]) < 10
    assert "5-bit linear" in found


@pytest.mark.parametrize("name", ["resnet8.mlpackage", "resnet8.mlmodel"])
def test_resnet8_has_the_same_flops_in_every_format(name):
    assert layer_flops(load(name)) == RESNET8_FLOPS


def test_resnet8_has_those_flops_as_tflite():
    model = graphdot.load(shared("models") / "tflite/resnet8.tflite")
    # Four of its convolutions have a ReLU fused in.
    assert layer_flops(model) - (2 * 16 * 32**2 + 32 * 16**2 + 64 * 8**2) == RESNET8_FLOPS


@pytest.mark.parametrize(
    ("name", "ops"), [("control.mlpackage", "while_loop cond"), ("control.mlmodel", "loop branch")]
)
def test_loops_and_branches_are_subgraphs(name, ops):
    model = load(name)
    bodies = {node.op: [key for key, _ in owned] for node, owned in model.main.subgraphs.items()}
    assert bodies == dict(zip(ops.split(), (["cond", "body"], ["then", "else"]), strict=True))
    shapes = graphdot.shapes(model, input_shapes={"x": "5,3"})
    assert (shapes.tensor("step").shape, shapes.tensor("joined").shape) == ((5, 3), (10, 3))
    assert model.main.reaches("x", "joined")


def test_a_loop_that_counts_its_turns_and_grows_a_blob(tmp_path):
    spec = spec_of("control.mlmodel")
    loop = next(layer.loop for layer in spec.neuralNetwork.layers if layer.HasField("loop"))
    loop.ClearField("conditionNetwork")
    loop.conditionVar, loop.maxLoopIterations = "", 5
    model = graphdot.load(saved(tmp_path, spec))
    owner = next(node for node in model.main.nodes if node.op == "loop")
    assert graphdot.costs(model).node(owner).flops == 5 * (1 + 2 * 2 * 3 * 3)

    carried = loop.bodyNetwork.layers[-1].output[0]
    loop.bodyNetwork.layers.add(name="grow", input=[carried] * 2, output=[carried]).concatND.SetInParent()
    assert graphdot.shapes(graphdot.load(saved(tmp_path, spec))).tensor("step").shape == (None, 3)


def test_a_while_loop_costs_each_of_its_turns():
    model = load("control.mlpackage")
    owner = next(node for node in model.main.nodes if node.op == "while_loop")
    assert graphdot.costs(model).node(owner).flops == 4 * (1 + 2 * 2 * 3 * 3) + 5
    assert graphdot.costs(model, input_shapes={"x": "5,3"}).node(owner).flops == 4 * (1 + 2 * 5 * 3 * 3) + 5


@pytest.mark.parametrize(("first", "turns"), [("constant", 6), ("input", None)])
def test_a_loop_whose_body_says_whether_to_go_on(first, turns):
    """As a loop of TorchScript is converted. Its bound is a variable that every turn hands on."""

    def value(kind, name, dtype="int32", shape="", values=""):
        values = values and f"values: {values}"
        return f'{kind} {{ name: "{name}" type: "{dtype}" shape: [{shape}] {values} }}'

    def op(name, inputs, *rest):
        pairs = zip(["loop_vars"] * 4 if name == "while_loop" else "xy", inputs.split(), strict=False)
        arguments = [f'argument {{ parameter: "{formal}" value: "{given}" }}' for formal, given in pairs]
        return " ".join([f'operation {{ name: "{name}" op: "{name}"', *arguments, *rest, "}"])

    def state(kind, mark):
        types = {"i": ("int32",), "n": ("int32",), "go": ("bool",), "h": ("float32", "10")}
        return " ".join(value(kind, name + mark, *of_type) for name, of_type in types.items())

    def block(name, *members, gives):
        outputs = [f'output {{ name: "{each}" }}' for each in gives.split()]
        return " ".join([f'block {{ name: "{name}"', state("input", "1"), *members, *outputs, "}"])

    condition = block("cond", op("identity", "go1", value("result", "asked", "bool")), gives="asked")
    body = block(
        "body",
        value("constant", "one", values="[1]"),
        op("add", "i1 one", value("result", "next")),
        op("less", "next n1", value("result", "more", "bool")),
        op("relu", "h1", value("result", "made", "float32", "10")),
        gives="next n1 more made",
    )
    members = [
        value("input", "h", "float32", "10"),
        value("constant", "i", values="[0]"),
        value("constant", "n", values="[6]"),
        value(first, "go", "bool", values="[true]" * (first == "constant")),
        op("while_loop", "i n go h", state("result", "2"), condition, body),
    ]
    model = read_text(f'coreml {{ }} graph {{ name: "main" {" ".join(members)} output {{ name: "h2" }} }}')
    assert messages(model) == []
    assert graphdot.costs(model).node("while_loop").flops == (turns and turns * (1 + 1 + 10))


def test_a_misspelt_parameter_gives_a_count_that_can_be_met():
    text = as_text(load("control.mlpackage")).replace('"y" value: "less_1_y_0"', '"z" value: "less_1_y_0"')
    assert messages(read_text(text)) == [("input-count", "less takes 3 inputs (x, y), but has 2")]


def test_functions_and_state():
    model = load("functions.mlpackage")
    assert [graph.name for graph in model.graphs] == ["extend", "prompt"]
    assert model.main.inputs[1].type.describe() == "state of float16 1×16×8"
    assert "write_state" in [node.op for node in model.graph("prompt").nodes]
    assert graphdot.shapes(model).tensor("keys", model.graph("prompt")).shape == (1, 4, 8)
    assert graphdot.costs(model).total.parameters == 8 * 8 + 8


def test_pipelines():
    assert [node.op for node in load("forest.mlmodel").main.nodes][-2:] == [
        "scaler",
        "treeEnsembleClassifier",
    ]
    model = load("pipeline.mlpackage")
    assert [node.op for node in model.main.nodes] == ["mlProgram"] * 2
    assert graphdot.costs(model).total.flops == 2 * 2 * (6 * 4 + 3 * 6)
    assert graphdot.shapes(model, input_shapes={"x": "7,4"}).tensor("y").shape == (7, 3)
    assert all(weight.max is not None for weight in graphdot.weights(model))


def test_a_classifier_in_a_pipeline(tmp_path):
    inner = spec_of("classifier.mlmodel")
    spec = type(inner)(specificationVersion=3, description=inner.description)
    spec.pipelineClassifier.pipeline.models.append(inner)
    model = graphdot.load(saved(tmp_path, spec))
    assert messages(model) == []
    shapes = graphdot.shapes(model, input_shapes={"image": "1,3,8,12"})
    assert (shapes.tensor("a").shape, shapes.tensor("label").describe()) == ((12, 3, 5), "string scalar")


def test_a_model_without_layers_is_one_node_whose_changes_show(tmp_path):
    spec = spec_of("forest.mlmodel").pipelineClassifier.pipeline.models[-1]
    before = graphdot.load(saved(tmp_path, spec, "before.mlmodel"))
    assert [node.op for node in before.main.nodes] == ["treeEnsembleClassifier"]
    spec.treeEnsembleClassifier.treeEnsemble.nodes[0].branchFeatureValue += 1
    assert "contents" in str(graphdot.diff(before, saved(tmp_path, spec)))


LIKE = """attribute { name: "begins" text: ["0", "1"] } attribute { name: "ends" text: ["1", "0"] }
    attribute { name: "end_masks" text: ["false", "true"] }"""
THREE_BOXES = 'attribute { name: "max_boxes" int: 3 }'


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        (
            "reshape_like",
            [("x", [2, 4, 6]), ("ref_tensors", [2, 4, 6]), ("ref_tensors", [5, 3, 8])],
            LIKE,
            [(2, 3, 8)],
        ),
        (
            "non_maximum_suppression",
            [("boxes", [1, 9, 4]), ("scores", [1, 9, 2])],
            THREE_BOXES,
            [(1, 3, 4), (1, 3, 2), (1, 3), (1,)],
        ),
        (
            "non_maximum_suppression",
            [("boxes", [1, 4, 9]), ("scores", [1, 2, 9])],
            THREE_BOXES,
            [(1, 4, 3), (1, 2, 3), (1, 3)],
        ),
    ],
)
def test_rules_give_the_shapes_that_coremltools_infers_for_one_op(op, inputs, attributes, expected):
    declared = arguments = ""
    for n, (parameter, shape) in enumerate(inputs):
        declared += f'input {{ name: "x{n}" type: "float32" shape: {shape} }}'
        arguments += f'argument {{ parameter: "{parameter}" value: "x{n}" }}'
    results = "".join(f'result {{ name: "y{n}" type: "float32" }}' for n in range(len(expected)))
    operation = f'operation {{ name: "y" op: "{op}" {arguments} {results} {attributes} }}'
    shapes = graphdot.shapes(read_text(f'coreml {{ }} graph {{ name: "main" {declared} {operation} }}'))
    assert [shapes.tensor(f"y{n}").shape for n in range(len(expected))] == expected


def test_a_layer_without_a_rule_leaves_shapes_unknown(tmp_path):
    spec = spec_of("classifier.mlmodel")
    spec.neuralNetworkClassifier.layers[1].custom.className = "Mine"
    model = graphdot.load(saved(tmp_path, spec))
    shapes = graphdot.shapes(model, input_shapes={"image": "3,8,8"})
    assert [shapes.tensor(name).shape for name in "abc"] == [(12, 3, 3), None, None]
    assert messages(model) == []


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (lambda layers: layers[1].input.__setitem__(0, "aa"), "unknown-input", "'deconv' reads 'aa'"),
        (lambda layers: layers[2].input.append("a"), "input-count", "pooling takes 1 input"),
        (lambda layers: layers[4].innerProduct.bias.floatValue.pop(), "bad-tensor", "takes 12 bytes"),
        (
            lambda layers: layers[4].input.__setitem__(0, "c"),
            "shape-mismatch",
            "5 features, and the weight takes 7",
        ),
    ],
)
def test_faults_in_a_network(tmp_path, change, code, words):
    spec = spec_of("classifier.mlmodel")
    change(spec.neuralNetworkClassifier.layers)
    (found,) = messages(graphdot.load(saved(tmp_path, spec)))
    assert found[0] == code and words in found[1]


def test_a_program_that_states_a_wrong_shape():
    text = as_text(load("resnet8.mlpackage")).replace("shape: [1, 10]", "shape: [1, 11]")
    assert [code for code, _ in messages(read_text(text))] == ["stale-shape"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "which is missing"),
        (lambda data: data[:200], "is cut short"),
        (lambda data: bytes(len(data)), "is damaged"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_a_bad_file_of_weights_is_one_warning(tmp_path, content, words):
    weights = shutil.copytree(MODELS / "ios18.mlpackage", tmp_path / "mön modèle.mlpackage") / WEIGHTS
    weights.write_bytes(content(weights.read_bytes())) if content else weights.unlink()
    (problem,) = graphdot.check(tmp_path / "mön modèle.mlpackage")
    assert (problem.code, problem.severity) == ("missing-external-data", "warning")
    assert words in problem.message


def test_weights_outside_the_package_are_not_read(tmp_path):
    shutil.copy(MODELS / "zoo.mlpackage" / WEIGHTS, tmp_path / "weight.bin")
    data = (
        (MODELS / "zoo.mlpackage" / SPEC).read_bytes().replace(b"weights/weight.bin", b"././/../weight.bin")
    )
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/model.mlmodel").write_bytes(data)
    ((_, message),) = messages(tmp_path / "inner/model.mlmodel")
    assert "not in the model's folder" in message


def test_large_tensors_stay_in_the_file(tmp_path):
    spec = message_type(MODEL).new(specificationVersion=6, description={"input": [{"name": "x"}]})
    block = spec.mlProgram.functions["main"].block_specializations[""]
    for field, number in (("floats", 11), ("ints", 23)):
        value = block.operations.add(type="const", outputs=[{"name": field}]).attributes["val"]
        value.type.tensorType.dataType = number
        value.type.tensorType.dimensions.add().constant.size = 5000
        getattr(value.immediateValue.tensor, field).values.extend(range(5000))
    model = graphdot.load(saved(tmp_path, spec))
    assert model.proto.ByteSize() < 300
    assert (
        graphdot.read_weight(model, "floats").tolist()
        == graphdot.read_weight(model, "ints").tolist()
        == [*range(5000)]
    )


def test_a_layer_is_called_after_its_weight_and_takes_an_overlay(tmp_path):
    text = as_text(load("resnet8.mlpackage")).replace("linear_0_weight_0", "head_fc_weight_to_fp16")
    assert [node.given_name for node in read_text(text).main.nodes[-3:]] == ["", "head_fc", ""]
    (tmp_path / "times.csv").write_text("name,ms\nlinear_0,4321\n")
    assert "ms: 4321" in graphdot.render(load("resnet8.mlpackage"), node_data=tmp_path / "times.csv").dot


def test_folders(tmp_path):
    package = shutil.copytree(MODELS / "control.mlpackage", tmp_path / "renamed.mlpackage")
    (package / SPEC).rename((package / SPEC).with_stem("Net"))
    with pytest.raises(graphdot.UnreadableFile, match="package without its model"):
        graphdot.load(package)
    listing = package / "Manifest.json"
    listing.write_text(listing.read_text().replace("model.mlmodel", "Net.mlmodel"))
    assert graphdot.load(package).path.name == "Net.mlmodel"

    (tmp_path / "Net.mlmodelc").mkdir()
    (tmp_path / "Net.mlmodelc/coremldata.bin").touch()
    with pytest.raises(graphdot.UnreadableFile, match="compiled Core ML model; open the"):
        graphdot.load(tmp_path / "Net.mlmodelc")


def test_the_tables_agree_with_the_schema_and_each_other():
    for family, name in (("layer", "CoreML.Specification.NeuralNetworkLayer"), ("model", MODEL)):
        kinds = {key for key, field in message_type(name).fields.items() if field.containing_oneof}
        assert set(op_names(family)) == kinds
    for family in get_args(Family):
        assert info._TABLES[family].keys() <= op_names(family)
    assert program_rules.RULES.keys() <= op_names("program")
    ruleless = op_names("layer") - layer_rules.RULES.keys()
    ruleless = {op for op in ruleless if not info.op_info("layer", op).is_elementwise}
    assert ruleless == {"branch", "loop", "loopBreak", "loopContinue", "custom"}


async def test_hover_and_definition_in_the_text():
    text = as_text(load("classifier.mlmodel"))

    def at(marked):
        return [n - 1 for n in position_of(text, marked)]

    async with running_server() as client:
        uri = client.open("file:///classifier.pbtxt", text)
        await client.changed(uri, "shapes")
        assert "5×1×1" in await client.hover(uri, *at('argument { value: "|c"'))
        assert "transposed weight" in await client.hover(uri, *at('layer: "inner|Product"'))
        found = await client.at("definition", uri, *at('argument { value: "|c"'))
        assert list(found["range"]["start"].values()) == at('result { name: "|c"')
