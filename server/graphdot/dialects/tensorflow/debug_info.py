"""The Python frames of a binary graph's nodes, from the debug information in it or beside it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from google.protobuf.message import DecodeError

from graphdot.caching import lazy
from graphdot.dialects.stack_traces import without_framework
from graphdot.dialects.tensorflow.nodes import TensorflowNode
from graphdot.dialects.tensorflow.schema import message_type
from graphdot.ir.graph import Model
from graphdot.ir.source import SourceFrame
from graphdot.protobuf.schema import Proto

# In a SavedModel's folder, if it was saved with `SaveOptions(save_debug_info=True)`.
_BESIDE = "debug/saved_model_debug_info.pb"


def attach_frames(model: Model, path: Path | None) -> None:
    """For a model that was just read, and that nobody else has yet."""
    beside = path.parent / _BESIDE if path and model.format == "tf-savedmodel" else None
    stated = _stated(model.proto)
    if stated or (beside and beside.is_file()):
        info = _DebugInfo(stated, beside)
        for graph in model.graphs:
            function = _Function(info, graph.name if graph.kind == "function" else "")
            for node in graph.nodes:
                assert isinstance(node, TensorflowNode)
                node.find_source = function.frames


def _stated(message: Proto) -> Proto | None:
    first = next(iter(getattr(message, "meta_graphs", ())), message)
    graph = getattr(first, "graph_def", first)
    return graph.debug_info if hasattr(graph, "debug_info") and graph.debug_info.files else None


class _DebugInfo:
    def __init__(self, stated: Proto | None, beside: Path | None) -> None:
        self._stated = stated
        self._beside = beside
        self._traces: dict[int, tuple[SourceFrame, ...]] = {}

    @lazy
    def _message(self) -> Proto:
        if self._stated:
            return self._stated
        message = message_type("tensorflow.GraphDebugInfo").new()
        # The model is whole without it.
        with suppress(OSError, DecodeError):
            message.ParseFromString(self._beside.read_bytes() if self._beside else b"")
        return message

    def frames(self, key: str) -> tuple[SourceFrame, ...]:
        message = self._message
        if key not in message.name_to_trace_id:
            # The older form lists a trace innermost first, and the newer one outermost first.
            return self._read(message.traces[key].file_line_cols) if key in message.traces else ()
        number = message.name_to_trace_id[key]
        if number not in self._traces:
            trace = message.traces_by_id.get(number)
            frames = [message.frames_by_id.get(frame) for frame in trace.frame_id] if trace else []
            self._traces[number] = self._read([frame for frame in reversed(frames) if frame])
        return self._traces[number]

    def _read(self, frames: Sequence[Proto]) -> tuple[SourceFrame, ...]:
        files = self._message.files
        return without_framework(
            SourceFrame(str(files[frame.file_index]), frame.line, str(frame.func), str(frame.code).strip())
            for frame in frames
            if 0 <= frame.file_index < len(files)
        )


class _Function:
    def __init__(self, info: _DebugInfo, name: str) -> None:
        self._info = info
        self._name = name

    def frames(self, node: str) -> tuple[SourceFrame, ...]:
        return self._info.frames(f"{node}@{self._name}") or (() if self._name else self._info.frames(node))
