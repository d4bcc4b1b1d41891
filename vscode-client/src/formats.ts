// Written by scripts/generate_format_lists.py, from the manifests of the server's dialects.

export const TEXT_PATTERNS = ["*.pbtxt", "*.textproto", "*.txtpb", "*.prototxt", "*.onnxtxt", "*.onnxtext"];
export const TEXT_FILES = /\.pbtxt$|\.textproto$|\.txtpb$|\.prototxt$|\.onnxtxt$|\.onnxtext$/i;

/** Names that other texts have too. A file that also starts so gets the language. */
export const SNIFFED = [
  {
    language: "openvino",
    files: /\.xml$/i,
    start:
      /^\s*(?:<\?xml[^>]*>\s*)?(?:(?:<!--(?:[^-]|-[^-])*-->|<!DOCTYPE[^>[]*(?:\[[^\]]*\]\s*)?>)\s*)*<net\s(?:[^>]*\s)?version\s*=\s*["']\d+["']/,
  },
];

/** Each of these makes its folder a model. */
export const FOLDER_FILES = ["Data/com.apple.CoreML/model.mlmodel", "saved_model.pb", "saved_model.pbtxt"];

/** The custom editors of package.json, with the binary files that each is offered for. */
export const EDITORS = [
  { viewType: "graphdot.model", files: /\.mlmodel$|\.keras$|\.onnx$|\.pb$|\.tflite$|\.pt2$/i },
  { viewType: "graphdot.checkpoint", files: /\.h5$|\.hdf5$|\.meta$|\.tfevents\./i },
];
