"""ResNet50 with its batch norms folded, for the workloads that are written without their framework."""

import math
import random
from array import array
from typing import Literal, NamedTuple

IMAGE = (1, 3, 224, 224)
_STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))


class Layer(NamedTuple):
    kind: Literal["conv", "relu", "add", "max_pool", "mean", "dense"]
    name: str
    inputs: tuple[str, ...]
    shape: tuple[int, ...]
    # Of a convolution or a dense layer, which has a bias too.
    weight: tuple[int, ...] = ()
    stride: int = 1


def resnet50() -> list[Layer]:
    """The first one reads `image`."""
    layers: list[Layer] = []

    def add(layer: Layer) -> Layer:
        layers.append(layer)
        return layer

    def conv(name: str, x: Layer, channels: int, size: int, stride: int = 1) -> Layer:
        shape = (1, channels, x.shape[2] // stride, x.shape[3] // stride)
        return add(Layer("conv", name, (x.name,), shape, (channels, x.shape[1], size, size), stride))

    def relu(x: Layer) -> Layer:
        return add(Layer("relu", f"{x.name}_relu", (x.name,), x.shape))

    x = relu(conv("stem", Layer("relu", "image", (), IMAGE), 64, 7, 2))
    x = add(Layer("max_pool", "pool", (x.name,), (1, 64, 56, 56), stride=2))
    for stage, (width, count) in enumerate(_STAGES, 1):
        for block in range(count):
            name, stride = f"layer{stage}/{block}", 2 if stage > 1 and not block else 1
            y = relu(conv(f"{name}/conv2", relu(conv(f"{name}/conv1", x, width, 1)), width, 3, stride))
            y = conv(f"{name}/conv3", y, 4 * width, 1)
            x = x if block else conv(f"{name}/downsample", x, 4 * width, 1, stride)
            x = relu(add(Layer("add", f"{name}/add", (y.name, x.name), y.shape)))
    add(Layer("mean", "mean", (x.name,), x.shape[:2]))
    add(Layer("dense", "fc", ("mean",), (1, 1000), (1000, x.shape[1])))
    return layers


def floats(name: str, shape: tuple[int, ...]) -> bytes:
    """32-bit ones, seeded by the name. They repeat, which makes them quick to make."""
    seeded, count = random.Random(name), math.prod(shape)
    pattern = array("f", [seeded.gauss(0, 0.05) for _ in range(min(count, 4099))]).tobytes()
    return (pattern * math.ceil(4 * count / len(pattern)))[: 4 * count]
