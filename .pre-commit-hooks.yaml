- id: graphdot-check
  name: graphdot check
  description: Checks TensorFlow, ONNX, MediaPipe and Triton graphs
  entry: graphdot check
  language: python
  files: \.(pbtxt|textproto|txtpb|prototxt|onnxtxt|onnxtext|onnx)$|(^|/)saved_model\.pb$
  # One process shares its inference workers among all files.
  require_serial: true
