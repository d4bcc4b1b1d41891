from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.ir.problems import problem_at
from graphdot.view.locate import path_to
from tests.support.pictures import Parsed, example, graphdef, onnx_text

SHAPE_ARITHMETIC = """
    g (float[N, 2, 3] x) => (float[N, 6] y) {
        sizes = Shape(x)
        zero = Constant<value = int64[1] {0}>()
        rest = Constant<value = int64[1] {-1}>()
        first = Gather(sizes, zero)
        target = Concat<axis = 0>(first, rest)
        flat = Reshape(x, target)
        y = Relu(flat)
    }"""


def shown(lines, **options):
    return Parsed(Analysis(graphdef(lines)), **options)


def test_a_chain_of_constants_folds_into_its_consumer():
    picture = shown("""
        x Placeholder
        w Const
        read Identity w
        shape Const
        kernel Reshape read shape
        product MatMul x kernel
    """)
    assert sorted(picture.labels()) == ["product", "x"]
    assert "b constant" in picture.lines("product")


def test_a_variable_folds_with_its_read_and_its_initializer():
    picture = Parsed(example("convnet.pbtxt"))
    assert not [label for label in picture.labels() if "kernel" in label or "bias" in label]
    assert picture.lines("stem/Conv2D")[:3] == ["Conv2D", "filter 3×3×1×8", "padding SAME"]
    assert "shape [-1, 1568]" in picture.lines("head/Reshape")


def test_a_computation_on_constants_alone_is_still_drawn():
    picture = shown("a Const\nb Const\nsum Add a b\nsquare Square sum")
    assert list(picture.edges()) == [("sum", "square")]


def test_a_layer_is_never_folded():
    picture = shown("x Placeholder\na Const\nproduct MatMul a a\nsum Add product x")
    assert ("product", "sum") in picture.edges()


def test_a_constant_that_is_an_output_has_a_box():
    model = onnx_text("g (float x) => (float y, float k) { k = Constant<value = float {2}>() y = Mul(x, k) }")
    picture = Parsed(Analysis(model))
    assert "value 2" in picture.lines("k", "constant")


def test_shape_arithmetic_folds_unless_asked_not_to():
    analysis = Analysis(onnx_text(SHAPE_ARITHMETIC))
    assert Parsed(analysis).labels("op") == ["flat", "y"]
    assert "shape from shapes" in Parsed(analysis).lines("flat")
    assert Parsed(analysis, fold_shapes=False).labels("op") == ["sizes", "first", "target", "flat", "y"]


def test_a_folded_node_is_located_at_its_consumer_until_it_is_revealed():
    analysis = example("convnet.pbtxt")
    graph = analysis.model.main
    kernel = graph.node("block/conv1/kernel")
    closed = Parsed(analysis, collapse="all")
    path = path_to(analysis, RenderOptions(), graph, kernel)
    assert path[0] == closed.box("block")["key"]
    assert path[2:] == [graph.keys[graph.node("block/conv1/Conv2D")]]

    revealed = Parsed(analysis, collapse="all", reveal=[graph.keys[kernel]])
    assert ("block/conv1/kernel", "block/conv1/kernel/read") in revealed.edges()
    assert ("block/conv1/kernel/read", "block/conv1/Conv2D") in revealed.edges()
    assert not [line for line in revealed.lines("block/conv1/Conv2D") if line.startswith("filter")]


def test_a_constant_with_an_error_gets_a_box_but_a_thousand_do_not():
    def picture(count):
        chain = [f"c{n + 1} Identity c{n}" for n in range(count)]
        model = graphdef("\n".join(["x Placeholder", "c0 Const", *chain, f"sum Add x c{count}"]))
        faulty = [node for node in model.main.nodes if node.op == "Identity"]
        return Parsed(
            Analysis(model, problems=[problem_at(model.main, node, "bad-attr", "bad") for node in faulty])
        )

    assert picture(1).lines("c1")[-1] == "bad"
    assert len(picture(1000).boxes) < 50


def test_a_variable_that_is_initialized_from_itself_is_not_lost():
    assert shown("v VariableV2\nread Identity v\nassign Assign v read").labels()
