"""Names an op after its output, since the format gives ops no names."""

import re
from collections import Counter

# The TensorFlow ops that a builtin is made from, where their names differ by more than case and underscores.
_ORIGINS = {
    "FULLY_CONNECTED": ("matmul", "linear", "dense"),
    "BATCH_MATMUL": ("matmul", "einsum"),
    "CONV_2D": ("conv",),
    "DEPTHWISE_CONV_2D": ("depthwise", "conv"),
    "TRANSPOSE_CONV": ("conv",),
    "AVERAGE_POOL_2D": ("avgpool",),
    "MAX_POOL_2D": ("maxpool",),
    "LOGISTIC": ("sigmoid",),
    "CONCATENATION": ("concat",),
}


def op_name(op: str, tensor_name: str) -> str:
    """The converter joins the names of all that it fused with `;`. This picks the one that did the op's work.

    Layers that merely share a constant are listed too, so the scope that occurs most often is preferred.
    """
    parts = [part for part in tensor_name.split(";") if part and not part.isdigit()]
    if len(parts) <= 1:
        return parts[0] if parts else tensor_name
    # Some of the converter's passes make up a bare name, which would take the op out of its layer.
    parts = [part for part in parts if _scope(part)] or parts
    origins = _ORIGINS.get(op, (op.lower().replace("_", ""),))
    alike = [part for part in parts if _last_word(part).startswith(origins)]
    scopes = Counter(_scope(part) for part in parts)
    return max(alike, key=lambda part: scopes[_scope(part)]) if alike else parts[0]


def _scope(name: str) -> str:
    return name.rpartition("/")[0]


def _last_word(name: str) -> str:
    """`conv2d1` for both `a/Conv2D1` and PyTorch's `a/torch.nn.Conv2d_1`."""
    return re.split(r"[/.]", name)[-1].lower().replace("_", "")
