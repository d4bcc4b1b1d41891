"""Says what a binary file without a graph is and, where there is a way, how to get a graph from it."""

import re
from typing import BinaryIO

_EXPORT = "torch.export.save(torch.export.export(model, inputs), 'model.pt2')"
_CHECKPOINT = f"a PyTorch checkpoint, which is a pickle; load it into its model and run {_EXPORT}"
_BY_START = [
    (rb"\x1f\x8b", "a gzip archive; unpack it first"),
    (rb".{4}ORTM", "an ONNX Runtime .ort file; open the .onnx that it was converted from"),
    (rb"GGUF", "GGUF weights, whose graph is code in llama.cpp; export the original model to .pt2 or ONNX"),
    (rb".{8}\{\s*\"", f"safetensors weights; load them into their model and run {_EXPORT}"),
    # Before 1.6, torch began a checkpoint with a pickle of this number.
    (rb"\x80[\x02-\x05](\x95.{8})?\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19", _CHECKPOINT),
    (rb"\x80[\x02-\x05]", "a Python pickle; export the model to ONNX"),
    (rb"\xff\xfe|\xfe\xff", "text in UTF-16; save it as UTF-8"),
]
# By the name of a member. A TorchScript archive also has a checkpoint's.
_BY_MEMBER = [
    (
        r".*/data/aotinductor/.*",
        "an AOTInductor package of compiled code; save its exported program with torch.export.save",
    ),
    (
        r"[^/]*/constants\.pkl",
        "a TorchScript archive; convert it with torch.onnx.export(torch.jit.load(path), inputs, 'model.onnx',"
        " dynamo=False), or export the original model to .pt2",
    ),
    (r"[^/]*/data\.pkl", _CHECKPOINT),
]
_HEAD_BYTES = 64


def other_format(file: BinaryIO) -> str | None:
    """What completes `it is ...`. Raises `UnreadableFile` for a damaged archive."""
    from graphdot.storage.archives import MAGIC, member_names

    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if head.startswith(MAGIC):
        names = member_names(file)
        known = (what for pattern, what in _BY_MEMBER if any(re.fullmatch(pattern, name) for name in names))
        return next(known, "a ZIP archive; unpack it, and open the model in it")
    return next((what for start, what in _BY_START if re.match(start, head, re.S)), None)
