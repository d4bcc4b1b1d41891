"""ONNX Runtime, as something that a worker hosts."""

from graphdot.runtimes.host import Runtime

# Its library would start to send telemetry as soon as it is loaded.
ONNX_RUNTIME = Runtime(
    "ONNX Runtime", "onnxruntime", "run", f"{__package__}.worker", {"ORT_DISABLE_TELEMETRY": "1"}
)
