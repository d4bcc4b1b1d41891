"""A part of a TensorFlow graph as a GraphDef, a MetaGraphDef or a SavedModel of its own."""

from graphdot.dialects.tensorflow.nodes import COLOCATION
from graphdot.dialects.tensorflow.saved_model import saved_model_data, saved_model_folder
from graphdot.dialects.tensorflow.schema import message_type
from graphdot.dialects.tensorflow.values import dtype_constant
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.part import Part, called_functions
from graphdot.ir.types import ValueType
from graphdot.protobuf.pieces import Draft, Piece, copied, function_piece, unused_name
from graphdot.protobuf.schema import Proto

_DTYPES = message_type("tensorflow.TensorProto").fields["dtype"].enum_type.values_by_name
# What a loader runs or feeds to give variables and tables their contents.
_SETUP_COLLECTIONS = ("saved_model_main_op", "legacy_init_op", "table_initializer", "saved_model_assets")
_SETUP_SIGNATURE = "__saved_model_init_op"
_SETUP_MENTIONS = ("saver ", "asset ", *(f"collection {name}" for name in _SETUP_COLLECTIONS))


def draft(part: Part) -> Draft:
    graph, model = part.graph, part.graph.model
    _check_frames(part)
    stateful = any(_holds_state(node) for node in part.nodes)
    in_meta_graph = model.format in ("tf-metagraph", "tf-savedmodel")
    setup = _setup(graph) if stateful and in_meta_graph else set()
    kept = {*part.members, *setup}
    taken = {node.name for node in graph.nodes}
    fed = {value: _placeholder_name(value, kept, taken) for value in part.cuts}
    nodes = [node for node in graph.nodes if node in kept]
    names = {node.name for node in nodes}
    children = [("node", Piece(_placeholder(fed[v], found), graph)) for v, found in part.cuts.items()]
    children += [
        ("node", Piece(_rewired(graph, n, {} if n in setup else fed, names), graph, n)) for n in nodes
    ]
    children += _library(graph, nodes)
    root = Piece(copied(graph.proto, "node", "library", "debug_info"), graph, None, children)
    inputs = {f"{fed[value]}:0": found for value, found in part.cuts.items()}
    # One with a default need not be fed, and is an input only if the signature makes it one.
    listed = {alias.refs[0].symbol for alias in graph.inputs}
    placeholders = (n for n in part.nodes if n.info.is_input and (not n.inputs or n.name in listed))
    inputs |= {n.output_name(0): n.stated_types(graph)[0] for n in placeholders}
    outputs = {f"{fed[v]}:0" if v in fed else v.name: found for v, found in part.outputs.items()}
    result = Draft(root, list(inputs), list(outputs), len(nodes) + len(fed))
    folder = saved_model_folder(model)
    if stateful and folder and saved_model_data(model):
        result.copies = {file.path.relative_to(folder): file for file in saved_model_data(model)}
    elif stateful:
        result.notes.append("It has variables or tables, whose values are in a checkpoint, not in the graph.")
    if in_meta_graph:
        result.root = _wrapped(graph, root, inputs, outputs, with_setup=stateful)
    return result


def loop_depths(graph: Graph) -> list[int]:
    """For each position, how many v1 loops its outputs lie in."""
    wiring = graph.wiring
    depth = [0] * len(wiring.members)
    for position in wiring.acyclic_order:
        around = max((depth[edge.source] for edge in wiring.incoming[position]), default=0)
        depth[position] = around + wiring.members[position].info.loop_depth_change
    return depth


def _check_frames(part: Part) -> None:
    """Only a whole v1 loop can run: a value within one has no single value to feed or fetch."""
    depth = loop_depths(part.graph)
    for value in (*part.cuts, *part.outputs):
        if depth[part.graph.wiring.position[value.producer]] > 0:
            raise InvalidOption(f"{value.name!r} is inside a while loop; cut before or after the loop")


def _holds_state(node: Node) -> bool:
    return node.info.is_variable or node.info.is_table


def _setup(graph: Graph) -> set[Member]:
    """The nodes that restore the checkpoint and fill the tables."""
    wiring = graph.wiring
    pointers = [
        wiring.position[member]
        for member in graph.declared
        if member.signature == _SETUP_SIGNATURE
        or (member.role == "mention" and member.name.startswith(_SETUP_MENTIONS))
    ]
    return {wiring.members[at] for at in wiring.reachable(pointers, upstream=True)}


def _placeholder_name(value: Value, kept: set[Member], taken: set[str]) -> str:
    """That of the node which it stands for, so that the tensor keeps its name wherever it can."""
    name = value.producer.name
    if value.port or value.producer in kept:
        return unused_name(f"{name}_{value.port}", taken)
    return name


def _placeholder(name: str, found: ValueType) -> Proto:
    if found.dtype in (None, "resource", "variant"):
        kind = f"a {found.dtype} handle" if found.dtype else "of no known type"
        raise InvalidOption(f"{name!r} is {kind}, so it cannot become an input; cut at a tensor")
    node = message_type("tensorflow.NodeDef").new(name=name, op="Placeholder")
    node.attr["dtype"].type = dtype_number(found)
    fill_shape(node.attr["shape"].shape, found)
    return node


def _rewired(graph: Graph, node: Node, fed: dict[Value, str], names: set[str]) -> Proto:
    """It reads the new inputs, and neither waits for nor is placed with a node that is gone."""
    inputs = [
        written if ref.control or (value := graph.resolve(ref)) not in fed or not value else fed[value]
        for written, ref in zip(node.inputs, node.refs, strict=True)
        if not ref.control or ref.symbol in names
    ]
    if inputs == list(node.inputs) and "_class" not in node.proto.attr:
        return node.proto
    message = copied(node.proto, "input")
    message.input.extend(inputs)
    if "_class" in message.attr:
        peers = message.attr["_class"].list.s
        peers[:] = [peer for peer in peers if peer.decode(errors="replace").removeprefix(COLOCATION) in names]
        if not peers:
            del message.attr["_class"]
    return message


def _library(graph: Graph, nodes: list[Node]) -> list[tuple[str, Piece]]:
    functions = called_functions(graph, nodes)
    names = {function.name for function in functions}
    library = copied(graph.proto.library, "function", "gradient", "registered_gradients")
    gradients = graph.proto.library.gradient
    library.gradient.extend(g for g in gradients if {g.function_name, g.gradient_func} <= names)
    children = [("function", function_piece(function, "node_def")) for function in functions]
    return [("library", Piece(library, graph, None, children))] if functions else []


def _wrapped(
    graph: Graph,
    body: Piece,
    inputs: dict[str, ValueType],
    outputs: dict[str, ValueType],
    *,
    with_setup: bool,
) -> Piece:
    """The Python objects of a TF2 SavedModel refer to functions that are gone, and so are left out."""
    whole = graph.model.proto
    is_saved = graph.model.format == "tf-savedmodel"
    source = whole.meta_graphs[graph.model.roots.index(graph)] if is_saved else whole
    gone = ("graph_def", "signature_def", "collection_def", "object_graph_def")
    meta = copied(source, *gone, *(() if with_setup else ("saver_def", "asset_file_def")))
    for field, names in (("collection_def", _SETUP_COLLECTIONS), ("signature_def", [_SETUP_SIGNATURE])):
        for name in names:
            if with_setup and name in getattr(source, field):
                getattr(meta, field)[name].CopyFrom(getattr(source, field)[name])
    aliases = {
        value.name: member.name
        for member in (*graph.inputs, *graph.outputs)
        if (value := graph.resolve(member.refs[0]))
    }
    signature = meta.signature_def["serving_default"]
    signature.method_name = "tensorflow/serving/predict"
    for infos, tensors in ((signature.inputs, inputs), (signature.outputs, outputs)):
        taken: set[str] = set()
        for name, found in tensors.items():
            info = infos[unused_name(aliases.get(name) or name.removesuffix(":0").replace(":", "_"), taken)]
            info.name, info.dtype = name, dtype_number(found)
            fill_shape(info.tensor_shape, found)
    piece = Piece(meta, graph, None, [("graph_def", body)])
    return Piece(copied(whole, "meta_graphs"), graph, None, [("meta_graphs", piece)]) if is_saved else piece


def dtype_number(found: ValueType) -> int:
    constant = _DTYPES.get(dtype_constant(found.dtype or ""))
    return int(constant.number) if constant else 0


def fill_shape(shape: Proto, found: ValueType) -> None:
    shape.SetInParent()
    shape.unknown_rank = found.shape is None
    for dim in found.shape or ():
        shape.dim.add(size=dim if isinstance(dim, int) else -1)
