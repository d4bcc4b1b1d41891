"""A decoder with a key-value cache, in the form that PyTorch's exporter gives to ONNX.

Each node has its modules and its stack trace, each value its type, and the weights are in a file apart.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

_HALF, _FLOAT, _LONG, _BOOL = TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
_PACKAGE = "transformers.models.decoder.modeling_decoder"
_SOURCE = f"/home/user/venv/lib/python3.11/site-packages/{_PACKAGE.replace('.', '/')}.py"
_END = 2**63 - 1
_TOTAL = "past + length"

Dims = Sequence[int | str]


class Sizes(NamedTuple):
    """With these, the model has 0.97 billion parameters."""

    layers: int = 80
    heads: int = 16
    cached_heads: int = 4
    head: int = 64
    inner: int = 2816
    vocabulary: int = 32_000

    @property
    def width(self) -> int:
        return self.heads * self.head


class _Tensor(NamedTuple):
    name: str
    dtype: int
    dims: Dims

    def described(self) -> ValueInfoProto:
        return helper.make_tensor_value_info(self.name, self.dtype, self.dims)


class _Module(NamedTuple):
    path: str
    class_name: str
    # The frame of the stack that calls it.
    frame: str


class _Recorder:
    """Collects nodes, each with the modules that are open."""

    def __init__(self, location: str) -> None:
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        self.values: list[_Tensor] = []
        self.weight_bytes = 0
        self._location = location
        self._modules = [_Module("", f"{_PACKAGE}.DecoderForCausalLM", _frame("forward", "self.forward("))]
        self._counts: Counter[str] = Counter()
        self._constants: dict[tuple[int, str], _Tensor] = {}

    @contextmanager
    def module(self, name: str, class_name: str) -> Iterator[None]:
        path = f"{self._modules[-1].path}.{name}".lstrip(".")
        package = "torch.nn.modules" if class_name in ("Linear", "Embedding", "SiLU") else _PACKAGE
        call = f"hidden_states = self.{name.partition('.')[0]}(hidden_states, **kwargs)"
        self._modules.append(_Module(path, f"{package}.{class_name}", _frame(class_name, call)))
        yield
        self._modules.pop()

    def weight(self, *dims: int) -> _Tensor:
        name = f"{self._modules[-1].path}.weight"
        tensor = TensorProto(name=name, data_type=_HALF, dims=dims, data_location=TensorProto.EXTERNAL)
        length = 2 * math.prod(dims)
        place = {"location": self._location, "offset": self.weight_bytes, "length": length}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.weight_bytes += length
        return self._stored(tensor)

    def constant(self, value: float | Sequence[float], dtype: int = _LONG) -> _Tensor:
        """The exporter keeps one initializer for each value."""
        key = dtype, repr(value)
        if key not in self._constants:
            array = np.array(value, helper.tensor_dtype_to_np_dtype(dtype))
            self._constants[key] = self._stored(numpy_helper.from_array(array, self._fresh("val")))
        return self._constants[key]

    def op(
        self,
        op: str,
        *inputs: _Tensor,
        dims: Dims | None = None,
        dtype: int = 0,
        name: str = "",
        **attributes: Any,
    ) -> _Tensor:
        """The result has the first input's dtype and dimensions, unless others are given."""
        label = self._fresh(op.lower())
        result = _Tensor(name or label, dtype or inputs[0].dtype, inputs[0].dims if dims is None else dims)
        node = helper.make_node(op, [x.name for x in inputs], [result.name], f"node_{label}", **attributes)
        for key, value in self._metadata(label, f"aten.{op.lower()}.default", inputs).items():
            node.metadata_props.add(key=key, value=value)
        self.nodes.append(node)
        self.values.append(result)
        return result

    def cast(self, x: _Tensor, dtype: int) -> _Tensor:
        return self.op("Cast", x, dtype=dtype, to=dtype)

    def transpose(self, x: _Tensor, *perm: int) -> _Tensor:
        return self.op("Transpose", x, dims=[x.dims[axis] for axis in perm], perm=perm)

    def unsqueeze(self, x: _Tensor, axis: int) -> _Tensor:
        return self.op("Unsqueeze", x, self.constant([axis]), dims=[*x.dims[:axis], 1, *x.dims[axis:]])

    def size(self, x: _Tensor, axis: int) -> _Tensor:
        return self.op("Shape", x, dims=[1], dtype=_LONG, start=axis, end=axis + 1)

    def shape(self, *sizes: _Tensor | int) -> _Tensor:
        parts = [self.constant([size]) if isinstance(size, int) else size for size in sizes]
        return self.op("Concat", *parts, dims=[len(parts)], axis=0)

    def _metadata(self, label: str, target: str, inputs: Sequence[_Tensor]) -> dict[str, str]:
        paths = [*(module.path for module in self._modules), label]
        classes = [*(module.class_name for module in self._modules), target]
        arguments = ", ".join(f"%{x.name}" for x in inputs)
        call = f"call_function[target=torch.ops.{target}](args = ({arguments}), kwargs = {{}})"
        return {
            "namespace": "/".join(f"{path}: {name}" for path, name in zip(paths, classes, strict=True)),
            "pkg.torch.onnx.class_hierarchy": repr(classes),
            "pkg.torch.onnx.fx_node": f"%{label} : [num_users=1] = {call}",
            "pkg.torch.onnx.name_scopes": repr(paths),
            "pkg.torch.onnx.stack_trace": "\n  ".join(module.frame for module in self._modules),
        }

    def _stored(self, tensor: TensorProto) -> _Tensor:
        self.initializers.append(tensor)
        self.values.append(_Tensor(tensor.name, tensor.data_type, list(tensor.dims)))
        return self.values[-1]

    def _fresh(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}_{self._counts[stem]}"


def _frame(callee: str, code: str) -> str:
    return f'File "{_SOURCE}", line {20 * len(callee)}, in forward\n    {code}'


class _Decoder:
    """Grouped-query attention with rotary positions, and a norm on either side of each half of a layer."""

    def __init__(self, recorder: _Recorder, sizes: Sizes) -> None:
        self._r = r = recorder
        self._sizes = sizes
        tokens = _Tensor("input_ids", _LONG, ["batch", "length"])
        mask = _Tensor("attention_mask", _LONG, ["batch", _TOTAL])
        self.inputs = [tokens, mask]
        self.outputs: list[_Tensor] = []
        with r.module("model", "DecoderModel"):
            self._batch = r.size(tokens, 0)
            self._length = r.size(tokens, 1)
            with r.module("embed_tokens", "Embedding"):
                table = r.weight(sizes.vocabulary, sizes.width)
                x = r.op("Gather", table, tokens, dims=[*tokens.dims, sizes.width], axis=0)
            queries, keys = self._positions(mask)
            self._bias = self._causal_bias(mask, queries, keys)
            self._cos, self._sin = self._rotary(queries)
            for index in range(sizes.layers):
                x = self._layer(x, index)
            x = self._norm(x, "norm")
        self.outputs.insert(0, self._linear(x, "lm_head", sizes.vocabulary, result="logits"))

    def _positions(self, mask: _Tensor) -> tuple[_Tensor, _Tensor]:
        """Of the new tokens, as a column, and of all tokens."""
        r = self._r
        total = r.op("Squeeze", r.size(mask, 1), dims=[])
        past = r.op("Sub", total, r.op("Squeeze", self._length, dims=[]))
        new = r.op("Range", past, total, r.constant(1), dims=["length"])
        return r.unsqueeze(new, 1), r.op("Range", r.constant(0), total, r.constant(1), dims=[_TOTAL])

    def _causal_bias(self, mask: _Tensor, queries: _Tensor, keys: _Tensor) -> _Tensor:
        r = self._r
        earlier = r.op("LessOrEqual", keys, queries, dims=["length", _TOTAL], dtype=_BOOL)
        present = r.unsqueeze(r.unsqueeze(r.cast(mask, _BOOL), 1), 1)
        seen = r.op("And", present, earlier, dims=["batch", 1, "length", _TOTAL])
        return r.op("Where", seen, r.constant(0, _HALF), r.constant(-65504, _HALF), dtype=_HALF)

    def _rotary(self, positions: _Tensor) -> tuple[_Tensor, _Tensor]:
        r, head = self._r, self._sizes.head
        with r.module("rotary_emb", "DecoderRotaryEmbedding"):
            frequencies = r.constant([10_000 ** (-n / head) for n in range(0, head, 2)], _FLOAT)
            half = r.op("Mul", r.cast(positions, _FLOAT), frequencies, dims=["length", head // 2])
            angles = r.op("Concat", half, half, dims=["length", head], axis=-1)
            return r.cast(r.op("Cos", angles), _HALF), r.cast(r.op("Sin", angles), _HALF)

    def _layer(self, x: _Tensor, index: int) -> _Tensor:
        r = self._r
        with r.module(f"layers.{index}", "DecoderLayer"):
            attended = self._attention(self._norm(x, "input_layernorm"), index)
            x = r.op("Add", x, self._norm(attended, "post_attention_layernorm"))
            mixed = self._feed_forward(self._norm(x, "pre_feedforward_layernorm"))
            return r.op("Add", x, self._norm(mixed, "post_feedforward_layernorm"))

    def _norm(self, x: _Tensor, name: str) -> _Tensor:
        r = self._r
        with r.module(name, "DecoderRMSNorm"):
            wide = r.cast(x, _FLOAT)
            squares = r.op("Pow", wide, r.constant(2, _FLOAT))
            mean = r.op("ReduceMean", squares, r.constant([-1]), dims=[*x.dims[:-1], 1], keepdims=1)
            root = r.op("Sqrt", r.op("Add", mean, r.constant(1e-6, _FLOAT)))
            scaled = r.op("Mul", wide, r.op("Reciprocal", root))
            return r.op("Mul", r.cast(scaled, _HALF), r.weight(int(x.dims[-1])))

    def _linear(self, x: _Tensor, name: str, size: int, result: str = "") -> _Tensor:
        r = self._r
        with r.module(name, "Linear"):
            return r.op("MatMul", x, r.weight(int(x.dims[-1]), size), dims=[*x.dims[:-1], size], name=result)

    def _feed_forward(self, x: _Tensor) -> _Tensor:
        r, sizes = self._r, self._sizes
        with r.module("mlp", "DecoderMLP"):
            gate = self._linear(x, "gate_proj", sizes.inner)
            with r.module("act_fn", "SiLU"):
                gate = r.op("Mul", gate, r.op("Sigmoid", gate))
            gated = r.op("Mul", gate, self._linear(x, "up_proj", sizes.inner))
            return self._linear(gated, "down_proj", sizes.width)

    def _attention(self, x: _Tensor, index: int) -> _Tensor:
        r, sizes = self._r, self._sizes
        with r.module("self_attn", "DecoderAttention"):
            query = self._rotated(self._norm(self._heads(x, "q_proj", sizes.heads), "q_norm"))
            key = self._rotated(self._norm(self._heads(x, "k_proj", sizes.cached_heads), "k_norm"))
            keys = self._repeated(self._cached(key, f"{index}.key"))
            value = self._heads(x, "v_proj", sizes.cached_heads)
            values = self._repeated(self._cached(value, f"{index}.value"))
            scale = r.constant(sizes.head**-0.25, _HALF)
            factors = r.op("Mul", query, scale), r.op("Mul", r.transpose(keys, 0, 1, 3, 2), scale)
            scores = r.op("MatMul", *factors, dims=["batch", sizes.heads, "length", _TOTAL])
            shares = r.op("Softmax", r.op("Add", scores, self._bias), axis=-1)
            masked = r.op("IsNaN", shares, dtype=_BOOL)
            shares = r.op("Where", masked, r.constant(0, _HALF), shares, dtype=_HALF)
            mixed = r.transpose(r.op("MatMul", shares, values, dims=query.dims), 0, 2, 1, 3)
            shape = r.shape(self._batch, self._length, -1)
            joined = r.op("Reshape", mixed, shape, dims=x.dims, allowzero=1)
            return self._linear(joined, "o_proj", sizes.width)

    def _heads(self, x: _Tensor, name: str, count: int) -> _Tensor:
        r, head = self._r, self._sizes.head
        projected = self._linear(x, name, count * head)
        shape = r.shape(self._batch, self._length, -1, head)
        split = r.op("Reshape", projected, shape, dims=["batch", "length", count, head], allowzero=1)
        return r.transpose(split, 0, 2, 1, 3)

    def _rotated(self, x: _Tensor) -> _Tensor:
        r, middle = self._r, self._sizes.head // 2

        def half(start: int, end: int) -> _Tensor:
            bounds = (r.constant([number]) for number in (start, end, 3, 1))
            return r.op("Slice", x, *bounds, dims=[*x.dims[:-1], middle])

        turned = r.op("Concat", r.op("Neg", half(middle, _END)), half(0, middle), dims=x.dims, axis=-1)
        return r.op("Add", r.op("Mul", x, self._cos), r.op("Mul", turned, self._sin))

    def _cached(self, new: _Tensor, name: str) -> _Tensor:
        batch, heads, _, head = new.dims
        past = _Tensor(f"past.{name}", _HALF, [batch, heads, "past", head])
        dims = [batch, heads, _TOTAL, head]
        present = self._r.op("Concat", past, new, dims=dims, name=f"present.{name}", axis=-2)
        self.inputs.append(past)
        self.outputs.append(present)
        return present

    def _repeated(self, x: _Tensor) -> _Tensor:
        """Each cached head, once for each query that shares it."""
        r, sizes = self._r, self._sizes
        copies = sizes.heads // sizes.cached_heads
        total = r.size(x, 2)
        shape = r.shape(self._batch, sizes.cached_heads, copies, total, sizes.head)
        dims: Dims = ["batch", sizes.cached_heads, copies, _TOTAL, sizes.head]
        spread = r.op("Expand", r.unsqueeze(x, 2), shape, dims=dims)
        shape = r.shape(self._batch, sizes.heads, total, sizes.head)
        return r.op("Reshape", spread, shape, dims=["batch", sizes.heads, _TOTAL, sizes.head], allowzero=1)


def language_model(location: str, sizes: Sizes) -> tuple[ModelProto, int]:
    """The model, and how many bytes it expects in the file `location`."""
    recorder = _Recorder(location)
    decoder = _Decoder(recorder, sizes)
    results = {output.name for output in decoder.outputs}
    graph = helper.make_graph(
        recorder.nodes,
        "main_graph",
        [value.described() for value in decoder.inputs],
        [value.described() for value in decoder.outputs],
        recorder.initializers,
        value_info=[value.described() for value in recorder.values if value.name not in results],
    )
    opsets = [helper.make_opsetid("", 20)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10, producer_name="pytorch")
    return model, recorder.weight_bytes
