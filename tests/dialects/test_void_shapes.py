"""After a pin that overrides a fixed size, no shape that the file states with the old size remains."""

import re
import shutil

import pytest

import graphdot
from graphdot.reading.read import read_text
from tests.dialects.coreml import support as coreml
from tests.dialects.openvino.support import MADE
from tests.dialects.tflite import building

OLD, NEW = 7, 5


def openvino(folder):
    """The op in its loop is an extension, which has no rule."""
    text = (MADE / "bodies.xml").read_text().replace("<dim>-1<", f"<dim>{OLD}<").replace("?,4", f"{OLD},4")
    shutil.copy(MADE / "bodies.bin", folder / "m.bin")
    (folder / "m.xml").write_text(re.sub(r'"MatMul" version="\w+"', '"Mine" version="extension"', text))
    return folder / "m.xml", f"{NEW},4"


def core_ml(folder):
    spec = coreml.spec_of("control.mlpackage")

    def change(values, blocks):
        for value in values:
            sizes = value.type.tensorType.dimensions
            if len(sizes) == 2 and sizes[0].constant.size in (2, 4):
                sizes[0].constant.size *= OLD
                sizes[0].constant.size //= 2
        for block in blocks:
            change(block.inputs, ())
            for operation in block.operations:
                operation.type = operation.type.replace("linear", "custom_layer")
                change(operation.outputs, operation.blocks)

    main = spec.mlProgram.functions["main"]
    change(main.inputs, main.block_specializations.values())
    return coreml.saved(folder, spec), f"{NEW},3"


def tflite(folder):
    """Both sides of its second IF are one subgraph, which the first gives another shape."""
    builder = building.ModelBuilder()
    g, side = map(builder.subgraph, ("main", "side"))
    side.returns(side.op("Mine", [side.input("a", [OLD, 2])], [side.tensor("b", [OLD, 2])]))
    x, flag = g.input("x", [OLD, 2]), g.input("flag", [], "bool")
    called = building.options("If", thenSubgraphIndex=side.index, elseSubgraphIndex=side.index)
    first = g.op("IF", [flag, x], [g.tensor("first", [OLD, 2])], called)
    g.returns(g.op("IF", [flag, first], [g.tensor("y", [OLD, 2])], called))
    return builder.save(folder / "m.tflite"), f"{NEW},2"


def onnx(folder):
    stated = f"float[{OLD},2]"
    (folder / "m.onnxtxt").write_text(
        f'<ir_version: 10, opset_import: ["" : 21, "my" : 1]> g ({stated} x) => ({stated} y) <{stated} b>'
        " { a = Relu (x) b = my.Mine (a) y = Relu (b) }"
    )
    return folder / "m.onnxtxt", f"{NEW},2"


def first_sizes(model, **pins):
    shapes = graphdot.shapes(model, input_shapes=pins)
    members = [(m, g) for g in model.graphs for m in (*g.inputs, *g.nodes, *g.outputs)]
    return {each.shape[0] for pair in members for each in shapes.outputs(*pair) if len(each.shape or ()) == 2}


@pytest.mark.parametrize("make", [openvino, core_ml, tflite, onnx])
def test_no_old_size_remains_after_an_op_without_a_rule(make, tmp_path):
    path, pin = make(tmp_path)
    model = graphdot.load(path)
    assert first_sizes(model) - {2 * OLD} == {OLD}
    assert first_sizes(model, x=pin) - {None} == {NEW}


def test_the_stated_dtype_stays(tmp_path):
    path, pin = onnx(tmp_path)
    assert graphdot.shapes(path, input_shapes={"x": pin}).tensor("b").describe() == "float32"


def test_custom_code_in_keras_keeps_its_rank():
    model = read_text(
        f"""keras {{ name: "m" }}
        input {{ name: "x" type: "float32" shape: [{OLD}, 2] }}
        layer {{
          name: "y" op: "Mine" family: "custom" operand {{ name: "inputs" value: "x" }}
          output {{ name: "y" type: "float32" shape: [{OLD}, 3] }}
        }}"""
    )
    assert graphdot.shapes(model).tensor("y").shape == (OLD, 3)
    assert graphdot.shapes(model, input_shapes={"x": (NEW, 2)}).tensor("y").shape == (None, None)
