"""Changes a GraphDef, a MetaGraphDef or a SavedModel."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from graphdot.dialects.editor import Destination, Statement
from graphdot.dialects.protobuf_editor import ProtobufEditor, remove_nodes, tensor_array
from graphdot.dialects.protobuf_writer import NOTATIONS
from graphdot.dialects.tensorflow import saved_model
from graphdot.dialects.tensorflow.draft import dtype_number, fill_shape
from graphdot.dialects.tensorflow.editing import objects
from graphdot.dialects.tensorflow.editing.attributes import set_attribute, tensor_of
from graphdot.dialects.tensorflow.editing.references import meta_graph, node_list, rewrite
from graphdot.dialects.tensorflow.editing.statements import statements, write_shape
from graphdot.dialects.tensorflow.manifest import SAVED_MODEL_FILES
from graphdot.dialects.tensorflow.naming import NAMING
from graphdot.dialects.tensorflow.reader import READERS
from graphdot.errors import InvalidOption, Refused
from graphdot.ir.attributes import Plain
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.types import Shape, ValueType
from graphdot.protobuf.pieces import unused_name
from graphdot.protobuf.schema import Proto
from graphdot.text.wording import quoted


class TensorflowEditor(ProtobufEditor):
    readers = READERS

    def rename_value(self, value: Value, name: str) -> None:
        graph, member, old = value.graph, value.producer, value.symbol
        NAMING.check_rewritable(graph, [old])
        rewrite(graph, old, lambda text: text.replace(old, name, 1))
        if not isinstance(member, Node):
            next(argument for argument in graph.proto.signature.input_arg if argument.name == old).name = name
            return
        member.proto.name = name

    def rename_alias(self, old: str, new: str) -> None:
        for key, signature in self._signatures().items():
            saved = objects.saved_signature(self.model.main, key)
            if old in signature.inputs:
                objects.rename_key(signature.inputs, old, new)
                if old in signature.defaults:
                    objects.rename_key(signature.defaults, old, new)
                if saved:
                    objects.rename_input(saved, old, new)
            if old in signature.outputs:
                objects.rename_key(signature.outputs, old, new)
                if saved:
                    objects.change_output(saved, old, new)

    def set_attribute(self, graph: Graph, node: Node, name: str, value: Plain) -> None:
        set_attribute(graph, node, name, value)

    def bypass(self, graph: Graph, node: Node, source: Value) -> None:
        if node.info.is_input or node.info.loop_depth_change:
            raise Refused(
                f"{quoted(node.name)} {'is an input' if node.info.is_input else 'holds a loop together'}"
            )
        NAMING.check_rewritable(graph, [node.name])
        awaited = [text for text in node.inputs if text.startswith("^")]
        users = list(graph.users(node.name))
        is_argument = not isinstance(source.producer, Node)
        if any(
            not isinstance(user, Node) and (awaited or (is_argument and user.refs[0].control))
            for user in users
        ):
            raise Refused(
                f"{quoted(node.name)} orders what the graph does before it returns, which would be lost"
            )

        def replaced(text: str) -> str:
            if text.startswith("^"):
                return f"^{source.symbol}"
            return source.name if graph.kind == "main" and ":" in text else node.inputs[0]

        rewrite(graph, node.name, replaced)
        for user in (user for user in users if isinstance(user, Node)):
            inputs = list(user.proto.input)
            waits = dict.fromkeys(text for text in (*inputs, *awaited) if text.startswith("^"))
            user.proto.input[:] = [*(text for text in inputs if not text.startswith("^")), *waits]
        remove_nodes(node_list(graph), graph, {node})
        if not users and not self._signatures():
            self.notes.append(
                f"{quoted(node.name)} was a last node; fetch {quoted(source.name)} in its place."
            )

    def delete(self, graph: Graph, members: Collection[Member]) -> None:
        remove_nodes(node_list(graph), graph, members)

    def pinned(self, graph: Graph, members: Collection[Member]) -> Collection[Member]:
        named = {name for node in graph.nodes if node not in members for name in node.mentions}
        meta = meta_graph(graph) if graph.kind == "main" else None
        if meta is not None:
            named |= {saved.constant.operation for saved in meta.object_graph_def.nodes}
            named |= NAMING.unreachable(graph, [member.name for member in members]).keys()
        return [member for member in members if member.name in named]

    def outputs(self) -> Mapping[str, Value]:
        main = self.model.main
        if self._serving() is not None:
            named = super().outputs()
            return {name.removesuffix(":0"): value for name, value in named.items()} | dict(named)
        # A graph without a signature has no outputs but its last nodes. `add_output` ends one in an Identity.
        last = [node for node in main.output_nodes() if not node.info.is_input]
        exposed = [(main.resolve(n.ref(0)), n) for n in last if n.op == "Identity" and n.inputs]
        ends = [
            *((value.name, node) for value, node in exposed if value),
            *((n.output_name(0), n) for n in last),
        ]
        return {name: Value(main, node, 0) for full, node in ends for name in (full.removesuffix(":0"), full)}

    def add_output(self, value: Value, of_type: ValueType) -> None:
        main, signature = self.model.main, self._serving()
        name = value.name.removesuffix(":0").replace(":", "_")
        if not dtype_number(of_type):
            raise Refused(f"the dtype of {quoted(value.name)} is not known, so it cannot become an output")
        if signature is None:
            name = unused_name(f"{name}_output", set(main.definitions))
            identity = main.proto.node.add(
                name=name, op="Identity", input=[value.producer.reference(value.port, main)]
            )
            identity.attr["T"].type = dtype_number(of_type)
            self.notes.append(
                f"This graph declares no outputs, so the new one is the last node {quoted(name)}."
            )
            return
        info = signature.outputs[unused_name(name, set(signature.outputs))]
        info.name, info.dtype = value.name, dtype_number(of_type)
        fill_shape(info.tensor_shape, of_type)
        if objects.saved_signature(main, main.signatures[0]):
            self.notes.append(
                "TensorFlow Serving and sessions see the new output; tf.saved_model.load does not."
            )

    def drop_output(self, value: Value) -> Collection[Member]:
        main, signature = self.model.main, self._serving()
        if signature is None:
            return []
        ends = [end for end in main.outputs if main.resolve(end.refs[0]) == value]
        saved = objects.saved_signature(main, main.signatures[0])
        for end in ends:
            if end.name not in signature.outputs:
                raise Refused(f"{quoted(end.name)} is a part of a sparse or ragged output")
            del signature.outputs[end.name]
            if saved and end.name in saved.concrete.output_signature.dict_value.fields:
                objects.change_output(saved, end.name, None)
                self.notes.append("The functions that computed the output are left as they are.")
        return ends

    def set_input_shape(self, member: Member, shape: Shape) -> None:
        if not member.info.is_input:
            raise Refused(
                f"{quoted(member.name)} is fed in place of a computed value, and has no shape to set"
            )
        stated = member.proto.attr["shape"].shape
        stated.SetInParent()
        write_shape(stated, ValueType(None, shape))
        for statement in statements(self.model.main):
            if statement.value.producer is member:
                statement.write(ValueType(None, shape))

    def statements(self) -> Iterator[Statement]:
        return (statement for graph in self.model.graphs for statement in statements(graph))

    def is_reshape(self, node: Node) -> bool:
        return node.op == "Reshape" and len(node.inputs) > 1

    def set_sizes(self, graph: Graph, node: Node, sizes: Sequence[int]) -> None:
        stated = node.attributes.get("Tshape")
        tensor = tensor_of(tensor_array("shape", list(sizes), stated.value if stated else "int32"))
        old = graph.resolve(node.ref(1))
        if old and old.producer.constant and all(user is node for user in graph.users(old.symbol)):
            old.producer.proto.attr["value"].tensor.CopyFrom(tensor)
            return
        nodes = node_list(graph)
        constant = type(node.proto)(
            name=unused_name(f"{node.name}/sizes", set(graph.definitions)), op="Const"
        )
        # Within a loop or a branch of the old kind, a constant must wait for something that is there too.
        if graph.kind == "main" and any(other.info.loop_depth_change for other in graph.nodes):
            constant.input.append(f"^{node.ref(0).symbol}")
        constant.attr["dtype"].type = tensor.dtype
        constant.attr["value"].tensor.CopyFrom(tensor)
        node.proto.input[1] = constant.name + ":output:0" * (graph.kind == "function")
        nodes.insert(next(index for index, message in enumerate(nodes) if message is node.proto), constant)

    def destination(self, target: Path) -> Destination:
        model = self.model
        if model.format == "tf-metagraph" and model.path:
            names = {
                path: path.name.replace(model.path.stem, target.stem, 1)
                for path in saved_model.files_around(model)
            }
            moved = {target.with_name(name): path for path, name in names.items()}
            return Destination(
                target,
                {new: model.files.of(old) for new, old in moved.items() if new.resolve() != old.resolve()},
            )
        if model.format != "tf-savedmodel":
            return Destination(target)
        source = saved_model.saved_model_folder(model)
        if target.name in SAVED_MODEL_FILES:
            folder = target.parent
        elif target.suffix.lower() not in NOTATIONS:
            folder, target = (
                target,
                target / (model.path.name if source and model.path else SAVED_MODEL_FILES[0]),
            )
        elif saved_model.saved_model_data(model):
            raise InvalidOption("a SavedModel's variables and assets need a folder; name one as the output")
        else:
            return Destination(target)
        if source and source.resolve() == folder.resolve():
            return Destination(target)
        around = [path for path in saved_model.files_around(model) if path.name not in SAVED_MODEL_FILES]
        files = [
            f
            for path in around
            for f in ([model.files.of(path)] if path.is_file() else model.files.within(path))
        ]
        copies = {folder / file.path.relative_to(source): file for file in files} if source else {}
        return Destination(target, copies, folder, saved_model.replaced_files(folder.resolve()))

    def _signatures(self) -> Mapping[str, Proto]:
        meta = meta_graph(self.model.main)
        return {} if meta is None else meta.signature_def

    def _serving(self) -> Proto | None:
        main = self.model.main
        keys = [key for key in main.signatures if not key.startswith("__")]
        return self._signatures()[keys[0]] if keys else None
