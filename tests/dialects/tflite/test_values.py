"""The values of sparse tensors and of those quantized in blocks, against what LiteRT computes with."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

import graphdot
from graphdot.analysis.weights import first_values, has_values
from tests.dialects.tflite import building
from tests.dialects.tflite.building import ModelBuilder, options, real, table
from tests.support.versions import needs_pinned


def shown(path, name, count=4096):
    graph = graphdot.load(path).main
    weight = graph.definition(name)
    assert has_values(graph, weight.constant)
    return weight.constant, first_values(graph, weight, weight.constant, count)


def compressed(dense, order, blocks, formats, vector="Int32Vector"):
    """The stored values and the layout. `blocks` has the block size of some axes."""
    split = [
        n for axis, size in enumerate(dense.shape) for n in (size // blocks.get(axis, 1), blocks.get(axis, 1))
    ]
    axes = [2 * axis for axis in range(dense.ndim)] + [2 * axis + 1 for axis in blocks]
    unit = [2 * axis + 1 for axis in range(dense.ndim) if axis not in blocks]
    arranged = dense.reshape(split).transpose(axes + unit).reshape([split[axis] for axis in axes])
    rows, levels = [arranged.transpose(order)], []
    for depth, form in enumerate(formats):
        level = table("DimensionMetadata", denseSize=arranged.shape[order[depth]])
        kept = [[n for n in range(len(row)) if form == "d" or row[n].any()] for row in rows]
        if form == "s":
            level.format, level.denseSize = schema.DimensionType.SPARSE_CSR, 0
            level.arraySegments = table(vector, values=np.cumsum([0, *map(len, kept)]).tolist())
            level.arrayIndices = table(vector, values=[n for indices in kept for n in indices])
            level.arraySegmentsType = level.arrayIndicesType = getattr(schema.SparseIndexVector, vector)
        rows = [row[n] for row, indices in zip(rows, kept, strict=True) for n in indices]
        levels.append(level)
    layout = table("SparsityParameters", traversalOrder=order, blockMap=list(blocks), dimMetadata=levels)
    return np.array(rows, dense.dtype), layout


def densifying(dense, values, layout):
    builder = ModelBuilder()
    g = builder.subgraph("main")
    dtype = dense.dtype.name
    w = g.tensor("w", dense.shape, dtype, buffer=builder.buffer(values.tobytes()), sparsity=layout)
    g.returns(g.op("DENSIFY", [w], [g.tensor("y", dense.shape, dtype)]))
    return builder


def densified(path):
    runtime = building.interpreter(path)
    runtime.allocate_tensors()
    runtime.invoke()
    return runtime.get_tensor(1).ravel().tolist()


def thinned(shape, dtype):
    rng = np.random.default_rng(shape)
    return (rng.integers(-99, 99, shape) * (rng.random(shape) < 0.2)).astype(dtype)


@pytest.mark.parametrize(
    ("shape", "dtype", "order", "blocks", "formats", "vector"),
    [
        ((6, 8), "float32", [0, 1], {}, "ds", "Int32Vector"),
        ((6, 8), "float16", [1, 0], {}, "ss", "Uint8Vector"),
        ((6, 32), "int8", [0, 1, 2], {1: 16}, "dsd", "Uint16Vector"),
        ((6, 8), "float32", [0, 1, 2, 3], {0: 2, 1: 4}, "dsdd", "Uint8Vector"),
        ((4, 3, 2, 8), "float32", [0, 1, 2, 3, 4], {3: 4}, "dsdsd", "Int32Vector"),
    ],
)
def test_a_sparse_tensor_shows_what_litert_makes_dense(
    shape, dtype, order, blocks, formats, vector, tmp_path
):
    dense = thinned(shape, dtype)
    path = densifying(dense, *compressed(dense, order, blocks, formats, vector)).save(tmp_path / "m.tflite")
    expected = densified(path)
    assert expected == dense.ravel().tolist()
    assert list(shown(path, "w")[1]) == expected
    assert list(shown(path, "w", 5)[1]) == expected[:5]


def test_a_real_sparse_tensor(tmp_path):
    path = real("sparse_tensor.bin")
    (weight,) = graphdot.load(path).main.initializers
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    (stored,) = [tensor for tensor in model.subgraphs[0].tensors if tensor.sparsity]
    values = model.buffers[stored.buffer].data.view(weight.dtype)
    builder = densifying(np.zeros((4, 4), weight.dtype), values, stored.sparsity)
    assert list(shown(path, weight.name)[1]) == densified(builder.save(tmp_path / "m.tflite"))


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_layout_gives_values_or_one_line(seed, tmp_path):
    rng = np.random.default_rng(seed)
    dense = thinned((6, 8), "float32")
    values, layout = compressed(dense, [0, 1, 2], {1: 2}, "dsd")
    level = layout.dimMetadata[1]
    lists = [layout.traversalOrder, layout.blockMap, level.arraySegments.values, level.arrayIndices.values]
    numbers = lists[seed % len(lists)]
    numbers[rng.integers(len(numbers))] = int(rng.choice([-1, 0, 3, 2**31 - 1]))
    layout.dimMetadata[2].denseSize = int(rng.choice([2, 2, 2, 0, 3, 8]))
    try:
        assert len(shown(densifying(dense, values, layout).save(tmp_path / "m.tflite"), "w")[1]) == 48
    except graphdot.UnreadableFile as error:
        assert "sparse tensor" in str(error)


def in_blocks(rows, columns, block=32, **details):
    """A dense layer with four-bit weights."""
    rng = np.random.default_rng(0)
    nibbles = rng.integers(0, 16, rows * columns, np.uint8)
    builder = ModelBuilder()
    g = builder.subgraph("main")
    x = g.input("x", [columns, columns])
    scales = g.constant("scales", 2.0 ** rng.integers(-4, 3, (rows, columns // block)), "float16")
    blocks = table(
        "BlockwiseQuantization", **{"scales": scales, "zeroPoints": -1, "blockSize": block, **details}
    )
    kind = schema.QuantizationDetails.BlockwiseQuantization
    quantization = table("QuantizationParameters", details=blocks, detailsType=kind)
    packed = builder.buffer((nibbles[::2] | nibbles[1::2] << 4).tobytes())
    w = g.tensor("w", [rows, columns], "int4", buffer=packed, quantization=quantization)
    g.returns(
        g.op("FULLY_CONNECTED", [x, w, -1], [g.tensor("y", [columns, rows])], options("FullyConnected"))
    )
    return builder


@pytest.mark.parametrize("rows", [4, 400])
@needs_pinned("ai-edge-litert", "does not multiply by them")
def test_weights_in_blocks_are_dequantized_as_litert_multiplies_by_them(rows, tmp_path):
    path = in_blocks(rows, 64).save(tmp_path / "m.tflite")
    runtime = Interpreter(model_content=path.read_bytes())
    runtime.allocate_tensors()
    runtime.set_tensor(0, np.eye(64, dtype=np.float32))
    runtime.invoke()
    expected = runtime.get_tensor(runtime.get_output_details()[0]["index"]).T.ravel()[:250]
    tensor, values = shown(path, "w", 250)
    assert tensor.type.quantization.dequantized(values, tensor.type.shape) == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize(
    "details",
    [
        {"scales": 99},
        {"scales": 0},
        {"zeroPoints": 99},
        {"blockSize": -1},
        {"blockSize": 16},
        pytest.param({"blockShape": [2, 16]}, marks=needs_pinned("ai-edge-litert", "cannot write it")),
    ],
)
def test_scales_that_do_not_fit_give_only_the_stored_values(details, tmp_path):
    tensor, values = shown(in_blocks(4, 64, **details).save(tmp_path / "m.tflite"), "w")
    assert len(values) == 256
    assert tensor.type.quantization.dequantized(values, tensor.type.shape) is None
