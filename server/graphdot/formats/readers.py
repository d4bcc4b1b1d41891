"""Every reader, by the message or the kind of text that it takes."""

from collections.abc import Callable, Sequence
from functools import partial

from graphdot.formats.containers import Container
from graphdot.formats.detect import TextKind
from graphdot.formats.onnx import reader as onnx
from graphdot.formats.pipelines.mediapipe import read_mediapipe
from graphdot.formats.pipelines.triton import read_triton
from graphdot.formats.tensorflow import reader as tensorflow
from graphdot.ir.model import Model
from graphdot.syntax import node_count
from graphdot.syntax.layout import Place
from graphdot.syntax.schema import message_type
from graphdot.syntax.tree import Field

READERS: dict[str, Callable[[Container], Model]] = {
    "tensorflow.GraphDef": tensorflow.read_graph_def,
    "tensorflow.MetaGraphDef": tensorflow.read_meta_graph,
    "tensorflow.SavedModel": tensorflow.read_saved_model,
    "onnx.ModelProto": onnx.read_model,
    "onnx.GraphProto": onnx.read_bare_graph,
}

SCHEMALESS_READERS: dict[TextKind, Callable[[Sequence[Field]], Model]] = {
    "mediapipe": read_mediapipe,
    "triton": read_triton,
}

# Where scanning starts, for each kind of text that is kept in pages.
ROOTS: dict[TextKind, Place] = {
    "graphdef": Place(tensorflow.LAYOUT, message_type("tensorflow.GraphDef")),
    "metagraph": Place(tensorflow.LAYOUT, message_type("tensorflow.MetaGraphDef")),
    "savedmodel": Place(tensorflow.LAYOUT, message_type("tensorflow.SavedModel")),
    "onnx": Place(onnx.LAYOUT, message_type("onnx.ModelProto")),
    "onnx-graph": Place(onnx.LAYOUT, message_type("onnx.GraphProto")),
}

NODE_COUNTERS: dict[TextKind, Callable[[str], int]] = {
    **dict.fromkeys(ROOTS, node_count.count_in_protobuf_text),
    "mediapipe": node_count.count_in_protobuf_text,
    "triton": partial(node_count.count_in_protobuf_text, field="step"),
    "json": node_count.count_in_json,
    "onnx-textual": node_count.count_in_onnx_syntax,
}
