import pytest

from graphdot.analysis.documentation import Documentation
from graphdot.ide.hover import hover
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_path, read_text
from tests.support.editing import at
from tests.support.files import case
from tests.support.samples import marked, node, placeholder

DOCUMENTATION = Documentation()


def shown(text, **analysis):
    text, offset = marked(text)
    found = hover(Analysis(read_text(text), **analysis), offset, DOCUMENTATION)
    return found and found.markdown


@pytest.mark.parametrize(
    ("name", "place", "wanted"),
    [
        (
            "functions.pbtxt",
            'name: "¦x"',
            [
                "**Placeholder** `x`",
                "**Output** `float32 ?×6`",
                "`/device:CPU:0`",
                "**Consumers** `split` Split",
            ],
        ),
        ("functions.pbtxt", 'input: ¦"x"', ["**Placeholder** `x`"]),
        (
            "functions.pbtxt",
            'input: "split:¦1"',
            ["`split:1` float32 ?×3", "split\\_dim: `split/axis` int32 scalar = 1", "num\\_split = `2`"],
        ),
        ("functions.pbtxt", 'input: "¦^ready"', ["**NoOp** `ready`", "`call` PartitionedCall, control"]),
        ("functions.pbtxt", '"loc:@¦x"', ["**Placeholder** `x`"]),
        (
            "functions.pbtxt",
            '"top:ind¦ices:0"',
            ["`top:1` int32", "**TopKV2** `top`", "`places` Identity", "`y` output"],
        ),
        ("functions.pbtxt", 'input: "¦x"\n      input: "k', ["**input** `x`", "`top` TopKV2"]),
        ("functions.pbtxt", 'value: "¦top:values:0"', ["`top:0` float32"]),
        ("functions.pbtxt", 'func { name: "¦largest"', ["**function** of 3 nodes", "`largest(x) → y`"]),
        (
            "functions.pbtxt",
            'op: "¦Split"',
            ["`Split(split_dim, value) → output…`", "Splits a tensor", "The tensor to split."],
        ),
        (
            "functions.pbtxt",
            'key: "¦num_split"',
            ["`num_split` (int, required, at least 1)", "The number of ways to split."],
        ),
        ("saved_model.pbtxt", 'name: "¦y:0"', ["**Neg** `y`", "`scores` output"]),
        (
            "branches.pbtxt",
            'input: "¦scaled"',
            ["**Mul** `multiply`", "`float32 batch×3`", "If, in a subgraph"],
        ),
        ("branches.pbtxt", 'input: "¦scale"', ["**initializer** `scale`", "float32 3 = [1, 2.5, -0.3]"]),
        ("branches.onnxtxt", "Clip (¦x", ["**input** `x`", "float32 batch×3"]),
        ("branches.onnxtxt", "¦b = Clip", ["min:  omitted", "max: `top` float32 scalar = 6"]),
        ("branches.onnxtxt", "¦LeakyRelu", ["since opset 16", "`alpha` (float, default `0.01`)"]),
        ("branches.onnxtxt", "<¦alpha", ["Coefficient of leakage"]),
        ("branches.onnxtxt", "local.¦shifted", ["`shifted(value?) → result`"]),
        ("mediapipe.pbtxt", "FINISHED:¦smoothed", ["**BlurCalculator** `blur`", "sigma = `1.5`"]),
        ("triton.pbtxt", 'value: "¦IMAGE"', ["**input** `IMAGE`", "uint8 batch×?×?×3"]),
    ],
)
def test_hover_shows(name, place, wanted):
    markdown = shown(at(name, place))
    assert [part for part in wanted if part not in markdown] == [], markdown


def test_op_help_follows_the_models_opset():
    text = '<opset_import: ["" : {}]> g (float x) => (y) {{ y = ¦Clip (x) }}'
    assert "`Clip(input) → output`" in shown(text.format(6))
    assert "`Clip(input, min?, max?) → output`" in shown(text.format(18))


def test_nothing_shows_between_names_or_on_an_unknown_input():
    assert shown(at("functions.pbtxt", "# A pla¦ceholder")) is None
    assert shown(node("a", "Relu", "¦gone")) is None


@pytest.mark.parametrize(("producer", "wanted"), [(21, "float32, shape not known"), (22, "float32 scalar")])
def test_an_empty_placeholder_shape_was_once_unknown(producer, wanted):
    assert f"`{wanted}`" in shown(placeholder("¦x") + f"versions {{ producer: {producer} }}")


def test_large_values_are_summarised():
    content = f'tensor_content: "{"0123" * 9000}"'
    tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ dim {{ size: 9000 }} }} {content} }}"
    markdown = shown(f'node {{ name: "¦w" op: "Const" attr {{ key: "value" value {{ {tensor} }} }} }}')
    assert "value = `float32 9000 (9,000 values)`" in markdown
    model = read_text(str(read_path(case("long_attribute.onnx")).proto))
    assert len(hover(Analysis(model), str(model.text).index('output: "y') + 9, DOCUMENTATION).markdown) < 600


def test_a_name_stays_text():
    name = r"`![x](http://example.com/i.png)\n# <b>"
    markdown = shown(placeholder("¦x") + node(name, "[a](command:b)", "x"))
    assert r"** `` `![x](http://example.com/i.png)\n# <b> `` \[a\](command:b)" in markdown


def test_running_inference_is_mentioned():
    assert "inference is running" in shown(placeholder("¦x"), pending=True)
    assert "inference" not in shown(placeholder("¦x"))


@pytest.mark.parametrize("name", ["curly_quotes.pbtxt", "unclosed_brace.pbtxt"])
def test_nodes_around_a_syntax_error_keep_their_hovers(name):
    text = case(name).read_text(encoding="utf-8")
    assert "**Placeholder** `x`" in shown(text.replace('name: "x"', 'name: "¦x"'))
    assert "**Relu** `b`" in shown(text.replace('name: "b"', 'name: "¦b"'))
