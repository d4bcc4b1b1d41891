"""Every string that names a node or a tensor of a graph."""

from collections.abc import Callable, Iterator

from graphdot.dialects.tensorflow.nodes import COLOCATION
from graphdot.ir.graph import Graph
from graphdot.protobuf.schema import Proto


def meta_graph(graph: Graph) -> Proto | None:
    """The MetaGraphDef around a graph, if there is one."""
    model = graph.model
    if model.format not in ("tf-metagraph", "tf-savedmodel"):
        return None
    return getattr(model.proto, "meta_graphs", [model.proto])[model.roots.index(graph.root)]


def node_list(graph: Graph) -> Proto:
    return graph.proto.node_def if graph.kind == "function" else graph.proto.node


def rewrite(graph: Graph, symbol: str, change: Callable[[str], str]) -> None:
    """Passes each reference to `symbol` through `change`. One to a node as a whole comes as `^symbol`."""

    def tensor(text: str) -> str:
        return change(text) if graph.model.parse_ref(text).symbol == symbol else text

    def whole(name: str) -> str:
        return tensor(f"^{name}")[1:]

    for node in graph.nodes:
        if symbol in node.uses:
            node.proto.input[:] = map(tensor, list(node.proto.input))
        if symbol in node.mentions:
            peers = node.proto.attr["_class"].list.s
            old, new = ((COLOCATION + name).encode() for name in (symbol, whole(symbol)))
            peers[:] = [new if peer == old else peer for peer in peers]
    if graph.kind == "function":
        for entries, changed in ((graph.proto.ret, tensor), (graph.proto.control_ret, whole)):
            entries.update({key: changed(text) for key, text in entries.items()})
    elif (meta := meta_graph(graph)) is not None:
        for message, field in _strings(meta):
            if getattr(message, field):
                setattr(message, field, tensor(getattr(message, field)))
        for collection in meta.collection_def.values():
            if collection.node_list.value:
                collection.node_list.value[:] = map(tensor, list(collection.node_list.value))


def _strings(meta: Proto) -> Iterator[tuple[Proto, str]]:
    for field in ("filename_tensor_name", "save_tensor_name", "restore_op_name"):
        yield meta.saver_def, field
    for saved in meta.object_graph_def.nodes:
        yield saved.constant, "operation"
    infos = [asset.tensor_info for asset in meta.asset_file_def]
    for signature in meta.signature_def.values():
        infos += [*signature.inputs.values(), *signature.outputs.values()]
    for info in infos:
        yield info, "name"
        yield from ((info.coo_sparse, f"{part}_tensor_name") for part in ("values", "indices", "dense_shape"))
        infos += info.composite_tensor.components
