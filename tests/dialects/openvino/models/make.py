"""Makes these models, and expected.json: the shapes that OpenVINO gives each layer with other inputs.

It needs the package openvino: `python make.py`, in this folder.
"""

import json
from pathlib import Path

import numpy as np
import openvino as ov
import openvino.opset13 as op

rng = np.random.default_rng(0)


def weight(*shape):
    return op.constant(rng.standard_normal(shape, np.float32))


def ints(*values):
    return op.constant(np.array(values, np.int64))


def number(value):
    return op.constant(np.int64(value))


def convnet():
    image = op.parameter([-1, 3, 16, 16], np.float32, name="image")
    x = op.convolution(image, weight(4, 3, 3, 3), [2, 2], [1, 1], [1, 1], [1, 1], name="stem/conv")
    x = op.fake_quantize(op.relu(x), *(op.constant(np.float32(v)) for v in (0, 6, 0, 6)), 256)
    x = op.group_convolution(x, weight(4, 1, 1, 3, 3), [1, 1], [0, 0], [0, 0], [2, 2], "same_upper")
    x = op.max_pool(x, [2, 2], [1, 1], [0, 0], [0, 0], [3, 3], "ceil").output(0)
    x = op.convolution_backprop_data(x, weight(4, 2, 3, 3), [2, 2], None, [1, 1], [0, 0], [1, 1])
    x = op.interpolate(x, op.constant(np.float32([1.5, 2])), "nearest", "scales", axes=ints(2, 3))
    x = op.reduce_mean(op.pad(x, ints(0, 0, 1, 0), ints(0, 0, 2, 1), "edge"), ints(2, 3))
    stored = op.constant(rng.integers(0, 255, (5, 2), np.uint8), name="head.weight")
    scales = op.constant(np.full((5, 1), 0.25, np.float32))
    restored = op.multiply(op.subtract(op.convert(stored, np.float32), op.constant(np.float32(128))), scales)
    return ov.Model([op.softmax(op.matmul(x, restored, False, True), 1)], [image]), {"image": [3, 3, 33, 21]}


def attention():
    tokens = op.parameter([-1, -1], np.int64, name="tokens")
    x = op.gather(weight(10, 8), tokens, number(0))
    sizes = op.shape_of(tokens)
    heads = op.reshape(op.matmul(x, weight(8, 24), False, False), op.concat([sizes, ints(6, -1)], 0), False)
    q, k, v = op.split(op.transpose(heads, ints(0, 2, 1, 3)), number(1), 3).outputs()
    length = op.gather(sizes, number(1), number(0))
    mask = op.range(number(0), length, number(1), "f32")
    mask = op.broadcast(mask, op.tile(op.unsqueeze(length, ints(0)), ints(2)))
    mixed = op.scaled_dot_product_attention(q, k, v, mask)
    last = op.slice(mixed, op.divide(op.unsqueeze(length, ints(0)), ints(2)), ints(99), ints(1), ints(2))
    first = op.strided_slice(mixed, ints(0, 1), ints(0, 2), ints(1, 1), [1, 0], [1, 0], [0, 0], [0, 1])
    return ov.Model([op.reshape(last, ints(0, -1), True), first], [tokens]), {"tokens": [2, 7]}


def bodies():
    x, flag = op.parameter([-1, 4], np.float32, name="x"), op.parameter([], bool, name="flag")
    state = op.parameter([-1, 4], np.float32)
    turn, going = op.result(op.matmul(state, weight(4, 4), False, False)), op.result(op.constant(True))
    loop = op.loop(number(5), op.constant(True))
    loop.set_function(ov.Model([turn, going], [state]))
    loop.set_special_body_ports([-1, 1])
    loop.set_merged_input(state, x.output(0), turn.output(0))
    after = loop.get_iter_value(turn.output(0), -1)
    loop.validate_and_infer_types()

    a, b = op.parameter([-1, 4], np.float32), op.parameter([-1, 4], np.float32)
    results = op.result(op.relu(a)), op.result(op.tanh(b))
    choice = op.if_op(flag.output(0))
    choice.set_then_body(ov.Model([results[0]], [a]))
    choice.set_else_body(ov.Model([results[1]], [b]))
    choice.set_input(after, a, None)
    choice.set_input(x.output(0), None, b)
    return ov.Model([op.result(choice.set_output(*results))], [x, flag]), {"x": [3, 4]}


expected = {}
for make in (convnet, attention, bodies):
    model, pins = make()
    ov.save_model(model, f"{make.__name__}.xml", compress_to_fp16=False)
    model = ov.Core().read_model(f"{make.__name__}.xml")
    model.reshape({model.get_parameters()[0].output(0): shape for shape in pins.values()})
    layers = [
        n for n in model.get_ordered_ops() if n.get_type_name() not in ("Constant", "Parameter", "Result")
    ]
    shapes = {n.get_friendly_name(): [list(out.get_shape()) for out in n.outputs()] for n in layers}
    expected[make.__name__] = {"pins": pins, "shapes": shapes}
Path("expected.json").write_text(json.dumps(expected) + "\n")
