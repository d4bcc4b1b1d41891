"""The models that OpenVINO made for the tests, and smaller ones that are written on the spot."""

from pathlib import Path

MADE = Path(__file__).parent / "models"


def ports(side, ids):
    return f"<{side}>" + "".join(f'<port id="{id}" precision="FP32"/>' for id in ids) + f"</{side}>"


def net(inputs, layer):
    """Parameters of these shapes, in turn at the ports of a `layer` with the id 99, and its Result."""
    layers = [
        f'<layer id="{n}" name="x{n}" type="Parameter" version="opset1">'
        f'<data shape="{",".join(map(str, shape))}" element_type="f32"/>{ports("output", [0])}</layer>'
        for n, shape in enumerate(inputs)
    ]
    layers += [
        layer,
        f'<layer id="100" name="end" type="Result" version="opset1">{ports("input", [0])}</layer>',
    ]
    ends = [*((n, 0, 99, n) for n in range(len(inputs))), (99, len(inputs), 100, 0)]
    edge = '<edge from-layer="{}" from-port="{}" to-layer="{}" to-port="{}"/>'
    return f"<layers>{''.join(layers)}</layers><edges>{''.join(edge.format(*each) for each in ends)}</edges>"


def layer(op, count, inside="", **data):
    stated = " ".join(f'{name}="{value}"' for name, value in data.items())
    sides = ports("input", range(count)) + ports("output", [count])
    return f'<layer id="99" name="y" type="{op}" version="opset1"><data {stated}/>{sides}{inside}</layer>'


def one_layer(op, inputs, inside="", **data):
    return f'<net version="11">{net(inputs, layer(op, len(inputs), inside, **data))}</net>'
