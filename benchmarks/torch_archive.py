"""A `.pt2` of linear layers whose weights are zeros, as torch 2.13 lays it out. It needs no torch."""

import io
import json
import zipfile
from typing import Any

WIDTH = 2048


def _meta(*sizes: int) -> dict[str, Any]:
    return {
        "dtype": 7,
        "sizes": [{"as_int": size} for size in sizes],
        "requires_grad": False,
        "device": {"type": "cpu", "index": None},
        "strides": [{"as_int": sizes[1]}, {"as_int": 1}],
        "storage_offset": {"as_int": 0},
        "layout": 7,
    }


def _tensor(name: str) -> dict[str, Any]:
    return {"as_tensor": {"name": name}}


def _program(layers: int) -> dict[str, Any]:
    values = ["x", *(f"linear_{n}" for n in range(layers))]
    weights = [f"p_layers_{n}_weight" for n in range(layers)]
    nodes = [
        {
            "target": "torch.ops.aten.linear.default",
            "inputs": [
                {"name": "input", "arg": _tensor(values[n]), "kind": 1},
                {"name": "weight", "arg": _tensor(weights[n]), "kind": 1},
            ],
            "outputs": [_tensor(values[n + 1])],
            "metadata": {"nn_module_stack": f"L__self__,,Net;L__self__{n},layers.{n},torch.nn.Linear"},
        }
        for n in range(layers)
    ]
    graph = {
        "inputs": [*map(_tensor, weights), _tensor("x")],
        "outputs": [_tensor(values[-1])],
        "nodes": nodes,
        "tensor_values": dict.fromkeys(values, _meta(1, WIDTH)) | dict.fromkeys(weights, _meta(WIDTH, WIDTH)),
        "sym_int_values": {},
        "sym_bool_values": {},
    }
    state = [
        {"arg": {"name": name}, "parameter_name": f"layers.{n}.weight"} for n, name in enumerate(weights)
    ]
    signature = {
        "input_specs": [*({"parameter": spec} for spec in state), {"user_input": {"arg": _tensor("x")}}],
        "output_specs": [{"user_output": {"arg": _tensor(values[-1])}}],
    }
    return {
        "graph_module": {"graph": graph, "signature": signature, "module_call_graph": []},
        "opset_version": {"aten": 10},
        "range_constraints": {},
        "schema_version": {"major": 8, "minor": 20},
    }


def linear_layers(layers: int) -> bytes:
    entry = {"is_param": True, "use_pickle": False, "tensor_meta": _meta(WIDTH, WIDTH)}
    config = {f"layers.{n}.weight": {"path_name": f"weight_{n}", **entry} for n in range(layers)}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for n in range(layers):
            archive.writestr(f"model/data/weights/weight_{n}", bytes(4 * WIDTH**2))
        archive.writestr("model/data/weights/model_weights_config.json", json.dumps({"config": config}))
        archive.writestr("model/data/constants/model_constants_config.json", json.dumps({"config": {}}))
        archive.writestr("model/models/model.json", json.dumps(_program(layers)))
        for name, text in {"archive_format": "pt2", "archive_version": "0", "byteorder": "little"}.items():
            archive.writestr(f"model/{name}", text)
    return file.getvalue()
