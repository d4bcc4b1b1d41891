"""Writes the schemas of PyTorch's ops from the installed torch, each with the kind that torch gives it."""

from pathlib import Path

import torch
import torch.ao.quantization.fx._decomposed  # It registers `quantized_decomposed`.

TARGET = Path(__file__).resolve().parents[1] / "server/graphdot/dialects/torch_export/schemas.txt"
NAMESPACES = ("aten", "prims", "quantized_decomposed")
# Only TorchScript registers these, and exported graphs have them all the same.
UNDISPATCHED = ("aten::sym_size.int", "aten::sym_stride.int", "aten::sym_numel", "aten::sym_storage_offset")


def row(name: str) -> str | None:
    namespace, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    op = getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")
    if any(argument.is_out for argument in op._schema.arguments) or packet.startswith("_foreach"):
        return None
    tags = {tag.name for tag in op.tags}
    kind = "view" if op.is_view else next((tag for tag in ("pointwise", "reduction") if tag in tags), "-")
    return f"{namespace}.{packet}.{overload or 'default'} {kind} {str(op._schema).removeprefix(name)}"


if __name__ == "__main__":
    names = {*torch._C._dispatch_get_all_op_names(), *UNDISPATCHED}
    rows = filter(None, (row(name) for name in sorted(names) if name.partition("::")[0] in NAMESPACES))
    heading = f"# Written by scripts/{Path(__file__).name} from torch {torch.__version__.partition('+')[0]}."
    TARGET.write_text("\n".join([heading, *rows]) + "\n", "utf-8")
