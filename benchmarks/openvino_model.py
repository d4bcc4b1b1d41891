"""ResNet50 as OpenVINO's XML with a `.bin` of 102 MB. It needs no OpenVINO."""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from benchmarks.resnet_layers import IMAGE, Layer, floats, resnet50


def resnet50_files() -> dict[str, bytes]:
    """By their names."""
    net = _Net()
    ports = {"image": net.layer("Parameter", "image", [], IMAGE, _tensor("f32", IMAGE))}
    for layer in resnet50():
        ports[layer.name] = net.add(layer, [ports[name] for name in layer.inputs])
    net.layer("Result", "result", [ports["fc"]], None, {})
    indent(net.root, "\t")
    return {
        "resnet50.xml": tostring(net.root, "utf-8", xml_declaration=True),
        "resnet50.bin": bytes(net.weights),
    }


class _Port(NamedTuple):
    layer: int
    id: int
    shape: tuple[int, ...]
    precision: str


class _Net:
    def __init__(self) -> None:
        self.root = Element("net", name="resnet50", version="11")
        self.weights = bytearray()
        self._layers, self._edges = SubElement(self.root, "layers"), SubElement(self.root, "edges")

    def add(self, layer: Layer, inputs: list[_Port]) -> _Port:
        kind, name, _, shape, weight, stride = layer
        pad = _listed([(weight[-1] if weight else 3) // 2] * 2)
        window = {
            "strides": _listed([stride] * 2),
            "pads_begin": pad,
            "pads_end": pad,
            "auto_pad": "explicit",
        }
        if kind == "mean":
            inputs = [*inputs, self._constant(f"{name}/axes", (2,), struct.pack("<2q", 2, 3), "I64")]
        op, data = {
            "conv": ("Convolution", {**window, "dilations": "1, 1"}),
            "dense": ("MatMul", {"transpose_a": "false", "transpose_b": "true"}),
            "max_pool": ("MaxPool", {**window, "kernel": "3, 3", "rounding_type": "floor"}),
            "mean": ("ReduceMean", {"keep_dims": "false"}),
            "add": ("Add", {"auto_broadcast": "numpy"}),
            "relu": ("ReLU", {}),
        }[kind]
        if not weight:
            return self.layer(op, name, inputs, shape, data)
        filters = self._constant(f"{name}/weight", weight, floats(name, weight))
        product = self.layer(op, f"{name}/{op}", [*inputs, filters], shape, data)
        channels = (1, weight[0], 1, 1)[: len(shape)]
        bias = self._constant(f"{name}/bias", channels, floats(f"{name}/bias", channels))
        return self.layer("Add", f"{name}/Add", [product, bias], shape, {"auto_broadcast": "numpy"})

    def layer(
        self,
        op: str,
        name: str,
        inputs: Sequence[_Port],
        shape: tuple[int, ...] | None,
        data: Mapping[str, str],
        precision: str = "FP32",
    ) -> _Port:
        result = _Port(len(self._layers), len(inputs), shape or (), precision)
        element = SubElement(
            self._layers, "layer", id=str(result.layer), name=name, type=op, version="opset1"
        )
        if data:
            SubElement(element, "data", dict(data))
        for side, ports, first in (("input", inputs, 0), ("output", [result] if shape else [], result.id)):
            holder = SubElement(element, side) if ports else element
            for number, port in enumerate(ports, first):
                written = SubElement(holder, "port", id=str(number), precision=port.precision)
                for size in port.shape:
                    SubElement(written, "dim").text = str(size)
        for number, port in enumerate(inputs):
            ends = {
                "from-layer": port.layer,
                "from-port": port.id,
                "to-layer": result.layer,
                "to-port": number,
            }
            SubElement(self._edges, "edge", {key: str(value) for key, value in ends.items()})
        return result

    def _constant(self, name: str, shape: tuple[int, ...], data: bytes, precision: str = "FP32") -> _Port:
        place = {"offset": str(len(self.weights)), "size": str(len(data))}
        self.weights += data
        dtype = precision.replace("FP", "F").lower()
        return self.layer("Const", name, [], shape, _tensor(dtype, shape) | place, precision)


def _tensor(dtype: str, shape: Sequence[int]) -> dict[str, str]:
    return {"element_type": dtype, "shape": _listed(shape)}


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))
