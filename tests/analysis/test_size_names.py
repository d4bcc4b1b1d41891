"""Short names for the sizes that do not fit a box."""

import onnx
from onnx import helper

from graphdot.analysis.size_names import size_names
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_path


def names_for(tmp_path, *shapes):
    inputs = [helper.make_tensor_value_info(f"x{n}", 1, shape) for n, shape in enumerate(shapes)]
    onnx.save(helper.make_model(helper.make_graph([], "g", inputs, [])), tmp_path / "m.onnx")
    return size_names(Analysis(read_path(str(tmp_path / "m.onnx"))))


def test_names_are_shortened_only_in_a_shape_that_is_too_long(tmp_path):
    tokens = ("batch_size", "sequence_length")
    scores = ("batch_size", 12, "sequence_length", "past_sequence_length + sequence_length")
    names = names_for(tmp_path, tokens, scores)
    assert names.shape_text(tokens) == "batch_size×sequence_length"
    assert names.shape_text(scores) == "batch×12×seq×(past+seq)"
    assert names.explanations([tokens]) == []
    assert dict(names.explanations([scores])) == {
        "batch": "batch_size",
        "seq": "sequence_length",
        "past": "past_sequence_length",
    }


def test_a_short_name_is_never_another_size(tmp_path):
    shape = ("seq", "sequence_length", "sequence_size", "encoder_sequence_length", "decoder_sequence_length")
    assert len(set(names_for(tmp_path, shape).shape_text(shape).split("×"))) == len(shape)


def test_a_long_formula_has_one_name_however_it_is_spelt(tmp_path):
    long = "Min(512, floor(h/3))*Max(7, w) + 2*h + 1"
    other = "1 + 2*h + Max(w, 7)*Min(h//3, 512)"
    names = names_for(tmp_path, ("h1", long), (other,))
    assert names.shape_text(("h1", long)) == "h1×h2"
    assert names.shape_text((other,)) == "h2"
    assert names.explanations([(other,)]) == [("h2", "max(7,w)*min(512,h//3)+2*h+1")]
