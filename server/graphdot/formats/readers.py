"""The top-level protobuf messages that hold graphs, each with its reader."""

from collections.abc import Callable

from graphdot.formats.containers import Container
from graphdot.formats.detect import TextKind
from graphdot.formats.onnx import reader as onnx
from graphdot.formats.tensorflow import reader as tensorflow
from graphdot.ir.model import Model
from graphdot.syntax.layout import Place
from graphdot.syntax.schema import message_type

READERS: dict[str, Callable[[Container], Model]] = {
    "tensorflow.GraphDef": tensorflow.read_graph_def,
    "tensorflow.MetaGraphDef": tensorflow.read_meta_graph,
    "tensorflow.SavedModel": tensorflow.read_saved_model,
    "onnx.ModelProto": onnx.read_model,
    "onnx.GraphProto": onnx.read_bare_graph,
}

# Where scanning starts, for each kind of text that is kept in pages.
ROOTS: dict[TextKind, Place] = {
    "graphdef": Place(tensorflow.LAYOUT, message_type("tensorflow.GraphDef")),
    "metagraph": Place(tensorflow.LAYOUT, message_type("tensorflow.MetaGraphDef")),
    "savedmodel": Place(tensorflow.LAYOUT, message_type("tensorflow.SavedModel")),
    "onnx": Place(onnx.LAYOUT, message_type("onnx.ModelProto")),
    "onnx-graph": Place(onnx.LAYOUT, message_type("onnx.GraphProto")),
}
