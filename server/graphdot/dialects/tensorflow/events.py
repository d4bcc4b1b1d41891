"""Finds the graph in a TensorBoard event file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from graphdot.dialects.tensorflow.manifest import RECORD_HEADER
from graphdot.dialects.tensorflow.schema import message_type
from graphdot.dialects.tensorflow.traces import merge_traced
from graphdot.errors import UnreadableFile
from graphdot.protobuf import wire
from graphdot.protobuf.schema import Proto

# The checksum of a record's data.
_TRAILER_SIZE = 4

# Field numbers. Of an Event:
_GRAPH_FIELDS = {4: "tensorflow.GraphDef", 9: "tensorflow.MetaGraphDef"}
_SUMMARY = 5
# Of a Summary: value.
_VALUES = (1,)
# Of such a value: metadata, plugin_data, plugin_name.
_PLUGIN_NAME = (9, 1, 1)
# Likewise: tensor, string_val and, in the RunMetadata held there, function_graphs, pre_optimization_graph.
_TRACED_GRAPHS = (8, 8, 4, 2)

_TRACE_PLUGINS = {b"graph_run_metadata_graph", b"graph_run_metadata"}
_KERAS_PLUGIN = b"graph_keras_model"
_LONGEST_PLUGIN_NAME = 64
# A training run logs scalars by the million, and a summary as short as theirs can hold no graph.
_SHORTEST_GRAPH_SUMMARY = 128
_ADVICE = "log one with tf.summary.graph, or with tf.summary.trace_on and trace_export"


class _LogContents(NamedTuple):
    # The last of each of `_GRAPH_FIELDS`.
    graphs: dict[int, wire.Entry]
    summaries: list[wire.Entry]
    complete: bool


def read_logged_graph(file: BinaryIO, size: int) -> Proto:
    """The last graph logged or, without one, the last trace. A run that is still being written is fine."""
    contents = _list_contents(file, size)
    if contents.graphs:
        entry = contents.graphs[min(contents.graphs)]
        of_type = message_type(_GRAPH_FIELDS[entry.number])
        return wire.read_without_weights(file, entry.value_start, entry.end, of_type)
    plugins = set()
    for summary in reversed(contents.summaries):
        for value in _follow(file, summary, _VALUES):
            plugins.add(plugin := _plugin_name(file, value))
            if plugin in _TRACE_PLUGINS and (traced := list(_follow(file, value, _TRACED_GRAPHS))):
                ranges = [(graph.value_start, graph.end) for graph in traced]
                of_type = message_type("tensorflow.GraphDef")
                return merge_traced(wire.read_each_without_weights(file, ranges, of_type))
    if not contents.complete:
        raise UnreadableFile(
            "this event file is cut short before any graph; wait for the writer, or copy it again"
        )
    if plugins & _TRACE_PLUGINS:
        raise UnreadableFile("this event file's trace is empty; call a tf.function while tracing is on")
    if _KERAS_PLUGIN in plugins:
        raise UnreadableFile(f"this event file holds Keras's list of layers, but no graph of ops; {_ADVICE}")
    raise UnreadableFile(f"this event file holds no graph; {_ADVICE}")


def _list_contents(file: BinaryIO, size: int) -> _LogContents:
    graphs, summaries = {}, []
    position = 0
    with suppress(wire.Malformed):
        while position + RECORD_HEADER.size <= size:
            start = position + RECORD_HEADER.size
            end = start + RECORD_HEADER.unpack(wire.read_bytes(file, position, start))[0]
            if end > size or end == start:
                break
            for entry in _delimited_fields(file, start, end):
                if entry.number in _GRAPH_FIELDS:
                    graphs[entry.number] = entry
                elif entry.number == _SUMMARY and entry.end - entry.start >= _SHORTEST_GRAPH_SUMMARY:
                    summaries.append(entry)
            position = end + _TRAILER_SIZE
    return _LogContents(graphs, summaries, complete=position >= size)


def _delimited_fields(file: BinaryIO, start: int, end: int) -> Iterator[wire.Entry]:
    return (e for e in wire.entries(file, start, end) if e.wire_type == wire.DELIMITED and e.end <= end)


def _follow(file: BinaryIO, message: wire.Entry, numbers: tuple[int, ...]) -> Iterator[wire.Entry]:
    """The fields that this path of field numbers leads to."""
    for entry in _delimited_fields(file, message.value_start, message.end):
        if entry.number == numbers[0]:
            yield from _follow(file, entry, numbers[1:]) if numbers[1:] else [entry]


def _plugin_name(file: BinaryIO, value: wire.Entry) -> bytes:
    for name in _follow(file, value, _PLUGIN_NAME):
        return wire.read_bytes(file, name.value_start, min(name.end, name.value_start + _LONGEST_PLUGIN_NAME))
    return b""
