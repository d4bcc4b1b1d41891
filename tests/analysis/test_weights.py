"""What is said of a model's weights, against NumPy on the arrays that went in."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import graphdot
from graphdot.analysis.tensors import survey as surveying
from graphdot.analysis.tensors.survey import bad_weights, survey
from graphdot.cancel import CancelToken
from graphdot.errors import Cancelled, FileChanged
from tests.support.files import case
from tests.support.models import floats, onnx_model

INF = np.float32("inf")
NARROW = ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"]
DTYPES = [
    *map(np.dtype, ["float16", "float32", "float64", "int8", "uint8", "int64", "uint64", "bool"]),
    *(np.dtype(getattr(ml_dtypes, name)) for name in [*NARROW, "float4_e2m1fn", "int4", "uint4"]),
]


def surveyed(source):
    return {each.stored.name: each for each in survey(graphdot.load(source))}


def holding(weights, nodes=()):
    return onnx_model(list(nodes), {"x": [4, 4]}, {}, weights)


def saved(model, folder, **options):
    onnx.save(model, folder / "m.onnx", **options)
    return folder / "m.onnx"


def assert_describes(found, array):
    with np.errstate(invalid="ignore"):
        wide = array.astype(np.float64)
    finite = wide[np.isfinite(wide)]
    assert found.count == array.size
    assert (found.min, found.max) == ((finite.min(), finite.max()) if finite.size else (None, None))
    assert (found.zeros, found.nans) == ((wide == 0).sum(), np.isnan(wide).sum())
    assert (found.positive_infinities, found.negative_infinities) == (
        (wide == INF).sum(),
        (wide == -INF).sum(),
    )
    with np.errstate(over="ignore"):
        assert found.float16_overflows == np.isinf(finite.astype(np.float16)).sum()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_statistics_are_numpy_s_in_every_dtype(dtype, tmp_path):
    values = floats(3001) * 3
    values[::7] = 0
    arrays = {"mixed": values, "positive": abs(values) + 1, "negative": -abs(values) - 1, "small": values[:5]}
    if dtype.name.startswith("uint"):
        arrays = {name: abs(array) for name, array in arrays.items()}
    if "float" in dtype.name:
        for name, odd in {"nan": np.nan, "inf": INF, "minus": -INF, "large": 65520, "fits": 65519}.items():
            arrays[name] = np.append(values, [odd, -0.0])
    with np.errstate(over="ignore", invalid="ignore"):
        arrays = {name: array.astype(dtype) for name, array in arrays.items()}
    found = surveyed(saved(holding(arrays), tmp_path))
    for name, array in arrays.items():
        assert_describes(found[name].statistics, array)


def test_a_tensor_of_several_chunks_in_an_external_file(tmp_path):
    array = floats(700_000)
    array[[5, 300_000, -1]] = np.nan, 1e6, -INF
    path = saved(holding({"w": array}), tmp_path, save_as_external_data=True, location="w.data")
    steps = []
    (found,) = survey(graphdot.load(path), progress=lambda done, total: steps.append((done, total)))
    assert_describes(found.statistics, array)
    assert found.fault == "1 NaN and 1 infinity"
    assert len(steps) >= 3 and steps == sorted(steps) and steps[-1] == (array.nbytes, array.nbytes)


def test_typed_fields_constants_and_subgraphs(tmp_path):
    array = floats(40, 40)
    branch = helper.make_graph(
        [helper.make_node("Add", ["inner", "outer"], ["sum"])],
        "branch",
        [],
        [onnx.ValueInfoProto(name="sum")],
        [numpy_helper.from_array(array * 2, "inner")],
    )
    nodes = [
        helper.make_node("Constant", [], ["listed"], value_floats=[1.0, float("nan")]),
        helper.make_node("Constant", [], ["axes"], value_ints=[0, 1]),
        helper.make_node("Constant", [], ["held"], value=numpy_helper.from_array(array * 3)),
        helper.make_node("If", ["x"], ["y"], then_branch=branch),
    ]
    model = holding({"outer": array}, nodes)
    for name, dtype in {"halves": np.float16, "singles": np.float32, "bytes": np.int8}.items():
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        model.graph.initializer.append(helper.make_tensor(name, kind, array.shape, array.astype(dtype)))
    found = surveyed(saved(model, tmp_path))
    expected = {"outer": array, "inner": array * 2, "held": array * 3, "listed": np.array([1, np.nan])}
    expected |= {"halves": array.astype(np.float16), "singles": array, "bytes": array.astype(np.int8)}
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert_describes(found[name].statistics, values)
    assert {name for name, each in found.items() if not each.unused} == {"outer", "inner"}
    assert found["singles"].duplicate_of.name == "outer"


def test_strings_empty_complex_and_sparse_tensors():
    words = np.array(["a", "bc"], object)
    model = holding({"words": words, "again": words, "empty": floats(0, 3), "waves": [1j, 0, np.nan]})
    values, indices = (
        numpy_helper.from_array(np.float32([2, 3]), "few"),
        numpy_helper.from_array(np.int64([1, 7])),
    )
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [1000, 1000]))
    found = surveyed(model)
    assert (found["words"].statistics, found["words"].unreadable, found["words"].stored.bytes) == (
        None,
        "",
        3,
    )
    assert found["again"].duplicate_of.name == "words"
    assert_describes(found["empty"].statistics, floats(0, 3))
    assert (found["waves"].statistics.zeros, found["waves"].fault) == (1, "1 NaN")
    sparse = found["few"].statistics
    assert (sparse.min, sparse.max, sparse.zeros) == (0, 3, 999_998)


def test_tensorflow_repeats_a_last_value_to_any_size(tmp_path):
    path = tmp_path / "m.pbtxt"
    path.write_text(
        """node { name: "c" op: "Const" attr { key: "value" value { tensor { dtype: DT_FLOAT
        tensor_shape { dim { size: 1000000 } dim { size: 1000000 } } float_val: [5, 0] } } } }"""
    )
    found = surveyed(path)["c"].statistics
    assert (found.count, found.zeros, found.max) == (10**12, 10**12 - 1, 5)


def test_a_weight_that_cannot_be_read_says_why(tmp_path):
    found = [each for each in surveyed(case("missing_weights.onnx")).values() if each.unreadable]
    assert found and all("not in the model's folder" in each.unreadable for each in found)
    assert not any(each.statistics or each.fault or each.duplicate_of for each in found)


def test_a_file_that_changed_or_a_cancel_ends_the_survey(tmp_path):
    path = saved(holding({"w": floats(4000)}), tmp_path)
    model, cancel = graphdot.load(path), CancelToken()
    cancel.cancel()
    with pytest.raises(Cancelled):
        survey(model, cancel)
    path.write_bytes(b"")
    with pytest.raises(FileChanged):
        survey(model)


def test_only_tensors_that_look_alike_are_hashed(monkeypatch):
    array = floats(2000)
    swapped = np.concatenate([array[:-2], array[:-3:-1]])
    weights = {"a": array, "swapped": swapped, "copy": array, "matrix": array.reshape(2, -1)}
    weights |= {"other": floats(2000, seed=1), "ones": np.ones(2000), "more_ones": np.ones(2000)}
    hashes, sha256 = [], surveying.hashlib.sha256
    model = graphdot.load(holding(weights))
    monkeypatch.setattr(surveying.hashlib, "sha256", lambda: hashes.append(1) or sha256())
    duplicates = {each.stored.name: each.duplicate_of.name for each in survey(model) if each.duplicate_of}
    assert duplicates == {"copy": "a", "more_ones": "ones"}
    assert len(hashes) == 3


CAUSAL = np.triu(np.full((4, 4), -INF), 1)


@pytest.mark.parametrize(
    ("op", "inputs", "array", "fault"),
    [
        ("Add", "x w", CAUSAL, ""),
        ("Add", "x w", CAUSAL + floats(4, 4), ""),
        ("Attention", "x x x w", CAUSAL, ""),
        ("Where", "x w x", -INF, ""),
        ("Clip", "x x w", INF, ""),
        ("Trilu", "w", np.full((4, 4), -INF), ""),
        ("MatMul", "x w", CAUSAL, "6 infinities"),
        ("MatMul", "x cast", np.full((4, 4), -INF), "16 infinities"),
        ("DequantizeLinear", "x w", INF, "1 infinity"),
        ("Add", "x w", np.float32([0, 0, INF, 0]), "1 infinity"),
        ("Add", "x w", np.float32([1, 2, -INF, 3]), "1 infinity"),
        ("Add", "x w", np.full((4, 4), INF), "16 infinities"),
        ("Where", "x w x", np.float32("nan"), "1 NaN"),
        ("MatMul", "x w", floats(4, 4), ""),
    ],
)
def test_an_infinity_is_bad_unless_in_a_mask(op, inputs, array, fault):
    nodes = [
        helper.make_node("Cast", ["w"], ["cast"], to=TensorProto.FLOAT),
        helper.make_node(op, inputs.split(), ["y"]),
    ]
    model = graphdot.load(onnx_model(nodes, {"x": [4, 4]}, {"y": None}, {"w": array}, opset=23))
    assert [each.fault for each in bad_weights(model)] == [fault] * bool(fault)


def test_a_saved_model_s_variables_come_from_its_checkpoint(tmp_path):
    tf = pytest.importorskip("tensorflow")
    arrays = {"kernel": floats(4, 300), "bias": np.float32([1, np.nan])}
    module = tf.Module()
    module.held = [tf.Variable(array, name=name) for name, array in arrays.items()]
    tf.saved_model.save(module, str(tmp_path))
    found = surveyed(tmp_path)
    for name, array in arrays.items():
        assert_describes(found[name].statistics, array)
        assert (found[name].stored.member.name, found[name].unused) == (name, False)
        np.testing.assert_array_equal(graphdot.read_weight(tmp_path, name), array)
    assert [each.stored.name for each in bad_weights(graphdot.load(tmp_path))] == ["bias"]
    (tmp_path / "variables" / "variables.index").write_bytes(b"")
    (unread,) = bad_weights(graphdot.load(tmp_path))
    assert "checkpoint is damaged" in unread.unreadable
