"""What answers beside ONNX Runtime, under the rules in workers/child.py. It runs no model."""

from __future__ import annotations

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as state

_CPU = "CPUExecutionProvider"


def version() -> str:
    return f"ONNX Runtime {onnxruntime.__version__}"


def refusals(models: list[bytes], optimize: bool) -> list[str]:
    """For each, what the runtime says when it does not load it; else nothing."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return [_refusal(model, options) for model in models]


def registry() -> tuple[list[tuple[str, str, int]], list[tuple[str, str, int, int, dict[str, list[str]]]]]:
    """Each op's domain, name and version; and each CPU kernel's domain, op, versions and types."""
    schemas = [
        (schema.domain, schema.name, schema.since_version) for schema in state.get_all_operator_schema()
    ]
    kernels = [
        (kernel.domain, kernel.op_name, *kernel.version_range, kernel.type_constraints)
        for kernel in state.get_all_opkernel_def()
        if kernel.provider == _CPU
    ]
    return schemas, kernels


def _refusal(model: bytes, options: onnxruntime.SessionOptions) -> str:
    try:
        # Folding constants would run the model's nodes.
        onnxruntime.InferenceSession(
            model, options, [_CPU], disabled_optimizers=["ConstantFolding"], enable_fallback=False
        )
    except Exception as error:
        return str(error) or type(error).__name__
    return ""
