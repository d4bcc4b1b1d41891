"""ONNX Runtime's values as arrays and as protobuf. It keeps to the rules in workers/child.py."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnxruntime

from graphdot.runtimes.messages import Chunk, Packed
from graphdot.runtimes.worker.recorder import Recorder
from graphdot.runtimes.worker.transport import length, numpy_type, unpacked

# The numbers of the fields of a ModelProto and a GraphProto.
GRAPH = 7
INPUT = 11
OUTPUT = 12
_INITIALIZER = 5
_STRING = 8
_CONTAINERS = {"seq": "sequence"}


def field(number: int, value: bytes | str | int) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def enclosed(number: int, chunks: Sequence[Chunk]) -> list[Chunk]:
    return [_varint(number << 3 | 2) + _varint(length(chunks)), *chunks]


class Values:
    """A type is written as the runtime does it: `seq(tensor(float))`."""

    def __init__(self, element_types: dict[str, tuple[int, str]]) -> None:
        self._element_types = element_types

    def declaration(
        self, role: int, name: str, of_type: str | int, shape: Iterable[int] | None = None
    ) -> bytes:
        """A graph's input or output. A number is the element type of a tensor, or 0 for no type."""
        described = field(2, self._type(of_type, shape)) if of_type else b""
        return field(role, field(1, name) + described)

    def fed(self, packed: Packed) -> Any:
        dtype, shape, elements = packed
        if isinstance(elements, list):
            return _strings(shape, elements)
        if dtype == "bool" or hasattr(np, dtype):
            return onnxruntime.OrtValue.ortvalue_from_numpy(unpacked(packed))
        number = next(number for number, name in self._element_types.values() if name == dtype)
        return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(unpacked(packed), number)

    def record(self, recorder: Recorder, name: str, value: Any, of_type: str) -> None:
        kind = of_type.partition("(")[0]
        if value.has_value() and value.is_tensor():
            dtype = self._element_types[value.data_type()[len("tensor(") : -1].lower()][1]
            array = _array(value, dtype)
            if array is None:
                recorder.record_opaque(name, dtype, value.shape())
            else:
                recorder.record(name, array)
        elif of_type in ("seq(tensor(float))", "seq(tensor(double))", "seq(tensor(float16))"):
            recorder.record_several(name, self._items(value, of_type))
        else:
            recorder.record_opaque(name, _CONTAINERS.get(kind, kind))

    def _items(self, sequence: Any, of_type: str) -> list[Any]:
        """Only a session takes a sequence apart."""
        ends = self.declaration(INPUT, "s", of_type) + self.declaration(OUTPUT, "s", of_type)
        return list(_bare_session(ends).run(None, {"s": sequence})[0])

    def _type(self, of_type: str | int, shape: Iterable[int] | None = None) -> bytes:
        """A TypeProto."""
        if isinstance(of_type, int):
            dims = b"" if shape is None else field(2, b"".join(field(1, field(1, size)) for size in shape))
            return field(1, field(1, of_type) + dims)
        kind, _, inner = of_type[:-1].partition("(")
        if kind == "map":
            key, _, inner = inner.partition(",")
            held = self._type(inner if "(" in inner else f"tensor({inner})")
            return field(5, field(1, self._element_types[key][0]) + field(2, held))
        if kind in ("seq", "optional"):
            return field(4 if kind == "seq" else 9, field(1, self._type(inner)))
        number = self._element_types[inner.lower()][0]
        return field(8, field(1, number)) if kind == "sparse_tensor" else self._type(number, shape)


def _array(value: Any, dtype: str) -> Any:
    """Without a copy. None if its elements are narrower than a byte, or of a type that is not installed."""
    if dtype in ("string", "bool") or hasattr(np, dtype):
        return value.numpy()
    if not dtype.startswith(("bfloat16", "float8")):
        return None
    try:
        of_type = numpy_type(dtype)
    except (ImportError, AttributeError):
        return None
    size = int(np.prod(value.shape())) * of_type.itemsize
    memory = (ctypes.c_char * size).from_address(value.data_ptr()) if size else b""
    return np.frombuffer(memory, of_type).reshape(value.shape())


def _strings(shape: Iterable[int], elements: list[bytes]) -> Any:
    """The runtime makes no value of an array of strings, but gives one for an initializer."""
    tensor = [*(field(1, size) for size in shape), field(2, _STRING), field(8, "s")]
    tensor += [field(6, element) for element in elements]
    output = field(OUTPUT, field(1, "s") + field(2, field(1, field(1, _STRING))))
    return _bare_session(field(_INITIALIZER, b"".join(tensor)) + output).run_with_ort_values(["s"], {})[0]


def _bare_session(graph: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = field(1, 8) + field(8, field(2, 16)) + field(GRAPH, field(2, "bare") + graph)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _varint(number: int) -> bytes:
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*data, number])
