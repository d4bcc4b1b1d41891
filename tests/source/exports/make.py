"""Makes stages.onnx, and stages.json: the shape that each line had in each of its runs in PyTorch.

It needs torch and onnxscript: `python make.py`, in this folder.
"""

import json
import linecache
import re
import sys
from pathlib import Path

import onnx
import stages
import torch


def traced_shapes(model, example):
    shapes, lines = {}, {}

    def trace(frame, event, returned):
        if frame.f_code.co_filename != stages.__file__:
            return None
        done = lines.get(frame, 0)
        statement = re.match(r"\s+(?:(\w+) =|return) ", linecache.getline(stages.__file__, done))
        if statement:
            value = frame.f_locals[statement[1]] if statement[1] else returned
            shapes.setdefault(done, []).append([list(value.shape)])
        lines[frame] = frame.f_lineno
        return trace

    sys.settrace(trace)
    model(example)
    sys.settrace(None)
    return shapes


model, example = stages.Stages().eval(), torch.zeros(2, 1, 64, 64)
Path("stages.json").write_text(json.dumps(traced_shapes(model, example), sort_keys=True) + "\n")
exported = torch.onnx.export(model, (example,), dynamo=True).model_proto
for node in exported.graph.node:
    for entry in node.metadata_props:
        value = entry.value.replace(str(Path.cwd()), "/home/user/project")
        entry.value = re.sub(r'"[^"]*/site-packages/', '"/home/user/venv/site-packages/', value)
onnx.save(exported, "stages.onnx")
