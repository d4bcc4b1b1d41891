- id: graphdot-check
  name: graphdot check
  description: Checks Core ML, Keras, MediaPipe, ONNX, OpenVINO, PyTorch, TensorFlow, TensorFlow Lite and Triton graphs
  entry: graphdot check
  language: python
  files: \.pbtxt$|\.textproto$|\.txtpb$|\.prototxt$|\.onnxtxt$|\.onnxtext$|\.mlmodel$|\.keras$|\.onnx$|\.tflite$|\.pt2$|(^|\/)Data/com\.apple\.CoreML/model\.mlmodel$|(^|\/)saved_model\.pb$|(^|\/)saved_model\.pbtxt$
  # One process shares its inference workers among all files.
  require_serial: true
