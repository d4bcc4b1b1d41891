"""ResNet50 as an `.mlpackage` of 102 MB, as coremltools lays one out. It needs no coremltools."""

import json
import struct
from collections.abc import Sequence

from benchmarks.resnet_layers import IMAGE, Layer, floats, resnet50
from graphdot.dialects.coreml.manifest import MODEL
from graphdot.dialects.coreml.schema import message_type
from graphdot.protobuf.schema import Proto

# Netron is given this file of the package.
SPEC = "Data/com.apple.CoreML/model.mlmodel"
_OPSET = "CoreML5"
_OPS = {"mean": "reduce_mean", "dense": "linear"}
_ALIGNMENT = 64

_Setting = str | int | list[int]


def resnet50_package() -> dict[str, bytes]:
    """Its files, by their paths within the package."""
    layers, spec = resnet50(), message_type(MODEL).new(specificationVersion=6)
    ends = ((spec.description.input, "image", IMAGE), (spec.description.output, "fc", layers[-1].shape))
    for features, name, shape in ends:
        features.add(name=name, type={"multiArrayType": {"shape": shape, "dataType": "FLOAT32"}})
    spec.mlProgram.version = 1
    function = spec.mlProgram.functions["main"]
    function.opset = _OPSET
    function.inputs.add(name="image", type=_type("FLOAT32", IMAGE))
    program = _Program(function.block_specializations[_OPSET])
    for layer in layers:
        program.add(layer)
    program.block.outputs.append("fc")
    items = {
        name: {
            "author": "com.apple.CoreML",
            "description": name,
            "name": name,
            "path": f"com.apple.CoreML/{name}",
        }
        for name in ("model.mlmodel", "weights")
    }
    listing = {"fileFormatVersion": "1.0.0", "itemInfoEntries": items, "rootModelIdentifier": "model.mlmodel"}
    return {
        "Manifest.json": json.dumps(listing).encode(),
        SPEC: spec.SerializeToString(deterministic=True),
        "Data/com.apple.CoreML/weights/weight.bin": bytes(program.weights),
    }


class _Program:
    def __init__(self, block: Proto) -> None:
        self.block = block
        self.weights = bytearray(_ALIGNMENT)
        self._blobs = 0

    def add(self, layer: Layer) -> None:
        name = layer.name.replace("/", "_")
        arguments = {formal: x.replace("/", "_") for formal, x in zip("xy", layer.inputs, strict=False)}
        for formal, shape in (("weight", layer.weight), ("bias", layer.weight[:1])) if layer.weight else ():
            arguments[formal] = self._weight(f"{name}_{formal}", shape)
        for formal, value in _settings(layer).items():
            arguments[formal] = self._setting(f"{name}_{formal}_0", value)
        operation = self._operation(_OPS.get(layer.kind, layer.kind), name, _type("FLOAT32", layer.shape))
        for formal, argument in arguments.items():
            operation.inputs[formal].arguments.add(name=argument)

    def _operation(self, op: str, name: str, of_type: Proto) -> Proto:
        operation = self.block.operations.add(type=op, outputs=[{"name": name, "type": of_type}])
        operation.attributes["name"].type.tensorType.dataType = "STRING"
        operation.attributes["name"].immediateValue.tensor.strings.values.append(name)
        return operation

    def _constant(self, name: str, of_type: Proto) -> Proto:
        operation = self._operation("const", name, of_type)
        operation.attributes["val"].type.CopyFrom(operation.outputs[0].type)
        return operation.attributes["val"]

    def _setting(self, name: str, value: _Setting) -> str:
        of_type = _type(
            "STRING" if isinstance(value, str) else "INT32", [len(value)] if isinstance(value, list) else []
        )
        tensor = self._constant(name, of_type).immediateValue.tensor
        field = tensor.strings if isinstance(value, str) else tensor.ints
        field.values.extend(value if isinstance(value, list) else [value])
        return name

    def _weight(self, name: str, shape: tuple[int, ...]) -> str:
        place, data = self._constant(name, _type("FLOAT32", shape)).blobFileValue, floats(name, shape)
        place.fileName, place.offset = "@model_path/weights/weight.bin", len(self.weights)
        entry = struct.pack("<IIQQ", 0xDEADBEEF, 2, len(data), place.offset + _ALIGNMENT)
        self.weights += entry.ljust(_ALIGNMENT, b"\0") + data + bytes(-len(data) % _ALIGNMENT)
        self._blobs += 1
        struct.pack_into("<II", self.weights, 0, self._blobs, 2)
        return name


def _settings(layer: Layer) -> dict[str, _Setting]:
    size = layer.weight[-1] if layer.weight else 3
    window: dict[str, _Setting] = {
        "strides": [layer.stride] * 2,
        "pad_type": "custom",
        "pad": [size // 2] * 4,
    }
    match layer.kind:
        case "conv":
            return {**window, "dilations": [1, 1], "groups": 1}
        case "max_pool":
            return {**window, "kernel_sizes": [size] * 2}
    return {"axes": [2, 3]} if layer.kind == "mean" else {}


def _type(dtype: str, shape: Sequence[int]) -> Proto:
    sizes = [{"constant": {"size": size}} for size in shape]
    return {"tensorType": {"dataType": dtype, "rank": len(shape), "dimensions": sizes}}
