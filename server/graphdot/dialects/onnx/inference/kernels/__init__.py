"""The shapes that ONNX Runtime's kernels give: for its own ops, and where ONNX's rules say less or differ."""
