"""TensorFlow's rules for names, and the places outside its graphs where it repeats them."""

from collections.abc import Iterator, Mapping, Sequence

from graphdot.dialects.naming import NameKind, NameRule, Naming
from graphdot.dialects.tensorflow.signatures import op_names
from graphdot.ir.graph import Graph
from graphdot.protobuf.tree import Field, walk
from graphdot.text.wording import quoted

# A function's attributes that name its gradient functions.
_FUNCTION_ATTRIBUTES = ("forward_function_name", "backward_function_name")


class _TensorflowNaming(Naming):
    def is_built_in(self, function: Graph, name: str) -> bool:
        return name in op_names()

    def name_strings(self, message: Field, kind: NameKind) -> Iterator[Field]:
        key = message.last("key", "string") if kind == "function" and message.name == "attr" else None
        if key and key.text in _FUNCTION_ATTRIBUTES:
            return (field for field in walk(message.children) if field.kind == "string" and field.name == "s")
        return super().name_strings(message, kind)

    def serialized_mentions(self, graph: Graph) -> Mapping[str, Sequence[bytes]]:
        model = graph.model
        if model.format not in ("tf-metagraph", "tf-savedmodel"):
            return {}
        meta_graph = getattr(model.proto, "meta_graphs", [model.proto])[model.roots.index(graph)]
        return {
            f"the serialized bytes of the collection {quoted(key)}": [
                *collection.bytes_list.value,
                *(item.value for item in collection.any_list.value),
            ]
            for key, collection in sorted(meta_graph.collection_def.items())
        }


NAMING = _TensorflowNaming(
    rules={
        "value": NameRule(
            r"[A-Za-z0-9.][A-Za-z0-9_./>-]*", "ASCII letters, digits and _ . / > -, with no _ / > - first"
        ),
        "argument": NameRule(r"[a-z][a-z0-9_]*", "lower-case ASCII letters, digits and _, a letter first"),
        "function": NameRule(
            r"[A-Za-z_][A-Za-z0-9_./>-]*", "ASCII letters, digits and _ . / > -, a letter or _ first"
        ),
    },
    # A SavedModel's object graph finds a captured constant by its node.
    value_places={("constant", "operation")},
    function_places={
        ("gradient", "function_name"),
        ("gradient", "gradient_func"),
        ("registered_gradients", "gradient_func"),
        ("concrete_functions", "key"),
        ("function", "concrete_functions"),
        ("function_aliases", "key"),
        ("func", "name"),
        ("bare_concrete_function", "concrete_function_name"),
        ("captured_tensor", "concrete_function"),
    },
)
