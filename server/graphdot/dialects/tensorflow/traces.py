"""Makes one GraphDef of those that `tf.summary.trace_export` logs: one for each function that was run."""

from collections.abc import Sequence

from graphdot.dialects.tensorflow.nodes import COLOCATION
from graphdot.protobuf.schema import Proto

_ARGUMENTS_AND_RESULTS = frozenset({"_Arg", "_DeviceArg", "_Retval", "_DeviceRetval"})


def merge_traced(graphs: Sequence[Proto]) -> Proto:
    """Several functions each get a name scope, `graph_1` and so on, as in TensorBoard."""
    functions = [graph for graph in graphs if not _is_eager_op(graph)] or graphs
    if len(functions) == 1:
        return functions[0]
    merged = type(functions[0])(versions=functions[0].versions)
    library = {}
    for number, graph in enumerate(functions, 1):
        for node in graph.node:
            _move_into_scope(node, f"graph_{number}/")
        merged.node.extend(graph.node)
        library.update({function.signature.name: function for function in graph.library.function})
    merged.library.function.extend(library.values())
    return merged


def _is_eager_op(graph: Proto) -> bool:
    """TensorFlow runs each eager op, even a `tf.constant`, as a function of one node named after the op."""
    computing = [node for node in graph.node if node.op not in _ARGUMENTS_AND_RESULTS]
    return len(computing) == 1 and computing[0].name == computing[0].op


def _move_into_scope(node: Proto, scope: str) -> None:
    node.name = scope + node.name
    node.input[:] = [f"^{scope}{text[1:]}" if text.startswith("^") else scope + text for text in node.input]
    if "_class" in node.attr:
        peers, prefix = node.attr["_class"].list.s, COLOCATION.encode()
        peers[:] = [peer.replace(prefix, prefix + scope.encode(), 1) for peer in peers]
