"""The weights of a neural network's layers. The file lists them flat, so their shapes come from the layer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError

from graphdot.dialects.coreml import tensors
from graphdot.dialects.coreml.schema import WEIGHT_PARAMS, message_type
from graphdot.ir.attributes import Compression, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.types import ValueType
from graphdot.protobuf import wire
from graphdot.protobuf.schema import Proto

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

_DTYPES = {"floatValue": "float32", "float16Value": "float16", "rawValue": "uint8", "int8RawValue": "int8"}


def read_weight(op: str, params: Proto, name: str, weight: Proto) -> Tensor | None:
    """`params` are the layer's. None for a weight that is not there."""
    omitted = weight.omitted
    field = omitted.field or next((field for field in _DTYPES if getattr(weight, field)), None)
    if field is None:
        return None
    shape = _shape(op, params, name)
    if field == wire.TAGGED:
        return _listed_one_by_one(ValueType("float32", shape), omitted.offset, omitted.length)
    dtype, held = _DTYPES[field], getattr(weight, field)
    data = held if isinstance(held, bytes) else tensors.packed(dtype, held[:])
    length = omitted.length or len(data)

    def stored(of_type: ValueType) -> Tensor:
        return (
            tensors.in_model(of_type, omitted.offset, length)
            if not data
            else tensors.in_memory(of_type, data)
        )

    bits = weight.quantization.numberOfBits if "int" in dtype else 0
    of_type = ValueType(dtype, shape or (length * 8 // (bits or tensors.bits_of(dtype)),))
    if not bits:
        return stored(of_type)
    # A transposed convolution has its output's channels second.
    axis = int(op == "convolution" and params.isDeconvolution and name == "weights")
    return _quantized(of_type, stored(ValueType(dtype, (length,))), weight.quantization, axis)


def _quantized(of_type: ValueType, codes: Tensor, quantization: Proto, axis: int) -> Tensor:
    bits, count, length = quantization.numberOfBits, of_type.size or 0, codes.type.size or 0
    table, linear = quantization.lookupTableQuantization.floatValue, quantization.linearQuantization

    def restored(model: Model) -> Array:
        import numpy as np

        numbers = tensors.array_of(model, codes)
        if of_type.dtype == "uint8":
            numbers = tensors.unpacked(numbers.tobytes(), bits, count, is_big_endian=True)
        if table:
            return np.array(table[:], np.float32)[numbers]
        shape = [size for size in of_type.shape or () if isinstance(size, int)]
        along = [-1 if at == axis else 1 for at in range(len(shape))]
        scale, bias = (
            np.array(each[:] or [0], np.float32).reshape(along) for each in (linear.scale, linear.bias)
        )
        real: Array = numbers.reshape(shape) * scale + bias
        return real

    real = of_type._replace(dtype="float32")
    size = length + 4 * (len(table) + len(linear.scale) + len(linear.bias))
    compression = Compression(f"{bits}-bit {'palette' if table else 'linear'}", size)
    return tensors.computed(
        real, restored, compression, tensors.misfit(real, (count * bits + 7) // 8, length)
    )


def _listed_one_by_one(of_type: ValueType, offset: int, length: int) -> Tensor:
    """Floats that a writer did not pack."""

    def parsed(model: Model) -> Array:
        import numpy as np

        try:
            weight = message_type(WEIGHT_PARAMS).new.FromString(
                tensors.own_bytes(model, offset, length).read(length)
            )
        except DecodeError:
            raise ValueError from None
        return np.array(weight.floatValue[:], np.float32)

    return tensors.computed(of_type, parsed)


def _shape(op: str, params: Proto, name: str) -> tuple[int, ...] | None:
    if name.startswith(("forward.", "backward.")) or name.endswith(("Matrix", "Vector")):
        size = params.outputVectorSize
        is_recursion = "ecursion" in name
        return (
            (size,) if name.endswith("Vector") else (size, size if is_recursion else params.inputVectorSize)
        )
    shape = _matrix(op, params) if name == "weights" else None
    match op:
        case "convolution" | "convolution3d" | "innerProduct" | "embedding":
            shape = shape or (params.outputChannels,)
        case "embeddingND":
            shape = shape or (params.embeddingSize,)
        case "batchedMatmul":
            shape = shape or (params.weightMatrixSecondDimension,)
        case "batchnorm":
            shape = (params.channels,)
        case "scale":
            shape = tuple(params.shapeScale if name == "scale" else params.shapeBias)
        case "bias" | "loadConstant" | "loadConstantND":
            shape = tuple(params.shape)
        case "layerNormalization":
            shape = tuple(params.normalizedShape)
    return shape if shape and min(shape) >= 0 else None


def _matrix(op: str, params: Proto) -> tuple[int, ...] | None:
    match op:
        case "convolution":
            window, groups = params.kernelSize[:] or (3, 3), params.nGroups or 1
            if params.isDeconvolution:
                return (params.kernelChannels, params.outputChannels // groups, *window)
            return (params.outputChannels, params.kernelChannels, *window)
        case "convolution3d":
            window, groups = (
                (params.kernelDepth, params.kernelHeight, params.kernelWidth),
                params.nGroups or 1,
            )
            if params.isDeconvolution:
                return (params.outputChannels // groups, params.inputChannels, *window)
            return (params.outputChannels, params.inputChannels // groups, *window)
        case "innerProduct":
            return (params.outputChannels, params.inputChannels)
        case "embedding":
            return (params.outputChannels, params.inputDim)
        case "embeddingND":
            return (params.embeddingSize, params.vocabSize)
        case "batchedMatmul":
            return (params.weightMatrixSecondDimension, params.weightMatrixFirstDimension)
    return None
