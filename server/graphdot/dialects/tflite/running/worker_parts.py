"""Makes models of some of a model's operators. It keeps to the rules in workers/child.py."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from graphdot.dialects.tflite.running.program import Program
from graphdot.runtimes.worker.transport import joined

_HANDLES = (schema.TensorType.RESOURCE, schema.TensorType.VARIANT)


class Part(NamedTuple):
    """Its tensors are numbered as in the whole model."""

    operators: Sequence[int]
    inputs: list[int]
    outputs: list[int]


class Parts:
    def __init__(self, program: Program) -> None:
        self._bytes = joined(program["file"])
        self._model = schema.ModelT.InitFromPackedBuf(self._bytes)
        self._callers = set(program["callers"])
        self.main = self._model.subgraphs[0]
        self.operators = self.main.operators or []
        self._given = set(_indices(self.main.inputs))
        # By tensor, the operators that make it of constants alone, as when half-precision weights widen.
        self._preparing: dict[int, list[int]] = {}
        for at, operator in enumerate(self.operators):
            inputs, outputs = _indices(operator.inputs), _indices(operator.outputs)
            if inputs and all(self._is_stored(n) or n in self._preparing for n in inputs):
                before = sorted({earlier for n in inputs for earlier in self._preparing.get(n, ())})
                self._preparing.update((n, [*before, at]) for n in outputs)

    def has_state(self, at: int) -> bool:
        """Whether it has a handle or no output, so that it works only together with other operators."""
        operator = self.operators[at]
        tensors = _indices(operator.inputs) + _indices(operator.outputs)
        if not _indices(operator.outputs) or any(self.main.tensors[n].type in _HANDLES for n in tensors):
            return True
        others = self._model.subgraphs[1:] if at in self._callers else ()
        return any(
            tensor.type == schema.TensorType.RESOURCE for other in others for tensor in other.tensors or ()
        )

    def prepares(self, at: int) -> bool:
        return any(n in self._preparing for n in _indices(self.operators[at].outputs))

    def one(self, at: int) -> Part:
        """With what prepares its weights, so that they are constant to it as in the whole."""
        reads = list(dict.fromkeys(_indices(self.operators[at].inputs)))
        before = sorted({earlier for n in reads for earlier in self._preparing.get(n, ())})
        tensors = self.main.tensors
        fed = [n for n in reads if not (self._is_stored(n) or n in self._preparing or tensors[n].isVariable)]
        return Part([*before, at], fed, _indices(self.operators[at].outputs))

    def whole(self) -> Part:
        """With every tensor as an output."""
        computed = [n for operator in self.operators for n in _indices(operator.outputs)]
        inputs = [n for n in _indices(self.main.inputs) if not self._is_stored(n)]
        outputs = [n for n in computed if self.main.tensors[n].type not in _HANDLES]
        return Part(range(len(self.operators)), inputs, outputs)

    def content(self, part: Part) -> bytes:
        buffers = [schema.BufferT()]
        tensors: list[Any] = []
        numbers = {-1: -1}

        def number(index: int) -> int:
            if index not in numbers:
                tensor = self._tensor(self.main.tensors[index], buffers)
                numbers[index] = len(tensors)
                tensors.append(tensor)
                details = tensor.quantization and tensor.quantization.details
                if hasattr(details, "blockSize"):
                    tensor.quantization = copy.deepcopy(tensor.quantization)
                    blocks = tensor.quantization.details
                    blocks.scales, blocks.zeroPoints = number(details.scales), number(details.zeroPoints)
            return numbers[index]

        main = schema.SubGraphT()
        main.operators = [self._operator(self.operators[at]) for at in part.operators]
        for operator in main.operators:
            for side in ("inputs", "outputs", "intermediates"):
                setattr(operator, side, [number(int(n)) for n in _listed(getattr(operator, side))])
        main.inputs, main.outputs = list(map(number, part.inputs)), list(map(number, part.outputs))
        main.tensors = tensors
        model = schema.ModelT()
        model.version, model.subgraphs, model.buffers = self._model.version, [main], buffers
        for other in self._model.subgraphs[1:] if self._callers.intersection(part.operators) else ():
            model.subgraphs.append(copy.copy(other))
            model.subgraphs[-1].tensors = [self._tensor(tensor, buffers) for tensor in other.tensors or ()]
            model.subgraphs[-1].operators = list(map(self._operator, other.operators or ()))
        # The runtime refuses a model for any op that it lacks, be it used or not.
        codes: dict[int, int] = {}
        for operator in (operator for subgraph in model.subgraphs for operator in subgraph.operators):
            operator.opcodeIndex = codes.setdefault(operator.opcodeIndex, len(codes))
        model.operatorCodes = [self._model.operatorCodes[index] for index in codes]
        builder = flatbuffers.Builder(1024 + sum(len(_listed(buffer.data)) + 64 for buffer in buffers))
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _is_stored(self, index: int) -> bool:
        tensor = self.main.tensors[index]
        is_empty = 0 in _listed(tensor.shape) and index not in self._given and not tensor.isVariable
        return len(self._data(tensor)) > 0 or (is_empty and index not in self._computed())

    def _computed(self) -> set[int]:
        return {n for operator in self.operators for n in _indices(operator.outputs)}

    def _data(self, tensor: Any) -> Any:
        if not tensor.buffer:
            return ()
        buffer = self._model.buffers[tensor.buffer]
        return self._after(buffer.offset, buffer.size) if buffer.offset > 1 else _listed(buffer.data)

    def _after(self, offset: int, size: int) -> Any:
        """Past 2 GB, data lies after the FlatBuffer."""
        return np.frombuffer(self._bytes, np.uint8, size, offset)

    def _tensor(self, tensor: Any, buffers: list[Any]) -> Any:
        data, copied = self._data(tensor), copy.copy(tensor)
        copied.buffer = len(buffers) if len(data) else 0
        if len(data):
            buffers.append(schema.BufferT())
            buffers[-1].data = data
        return copied

    def _operator(self, operator: Any) -> Any:
        copied = copy.copy(operator)
        if operator.largeCustomOptionsOffset > 1:
            copied.customOptions = self._after(
                operator.largeCustomOptionsOffset, operator.largeCustomOptionsSize
            )
            copied.largeCustomOptionsOffset = copied.largeCustomOptionsSize = 0
        return copied


def _listed(vector: Any) -> Any:
    return () if vector is None else vector


def _indices(vector: Iterable[int] | None) -> list[int]:
    """Without the inputs that are left out."""
    return [int(index) for index in _listed(vector) if index >= 0]
