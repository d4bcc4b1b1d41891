"""Short ways to write graphs for the tests of shape inference, and to read the results."""

from graphdot.inference.pins import Pins
from graphdot.reading.read import read_message, read_text

_TYPES = {"float32": "DT_FLOAT", "int32": "DT_INT32", "bool": "DT_BOOL"}
FLOAT, INT = "type: DT_FLOAT", "type: DT_INT32"


class Inferred:
    """A model, from text or a message, with its inferred types by tensor name."""

    def __init__(self, inferrer, source, shapes=None, dims=None):
        self.model = read_text(source) if isinstance(source, str) else read_message(source)
        self.result = inferrer.infer(self.model, Pins.parse(shapes or {}, dims or {}))
        assert not self.result.notes
        self.problems = list(self.result.problems)
        self.summary = [(p.severity, p.code, p.member.label) for p in self.problems]
        self._source = source

    def __getitem__(self, name):
        """`x`, or `id|x` for a tensor of the graph with that id."""
        graph, _, tensor = name.rpartition("|")
        value = (self.model.graph(graph) if graph else self.model.main).resolve(self.model.parse_ref(tensor))
        types = self.result.types.get(value.producer, ())
        return types[value.port].describe() if types else ""

    def marked(self):
        """The text under the one problem, and its message."""
        (problem,) = self.problems
        return self._source[problem.span.start : problem.span.end], problem.message


def node(name, op, *inputs, **attributes):
    fields = [f'name: "{name}"', f'op: "{op}"', *(f'input: "{x}"' for x in inputs)]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f"node {{ {' '.join(fields)} }}\n"


def dims(*sizes):
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def placeholder(name, *sizes, dtype="float32"):
    return node(name, "Placeholder", dtype=f"type: {_TYPES[dtype]}", shape=f"shape {{ {dims(*sizes)} }}")


def integers(name, sizes, values):
    contents = " ".join(f"int_val: {value}" for value in values)
    tensor = f"tensor {{ dtype: DT_INT32 tensor_shape {{ {dims(*sizes)} }} {contents} }}"
    return node(name, "Const", dtype=INT, value=tensor)


def stated(*sizes):
    return f"list {{ shape {{ {dims(*sizes)} }} }}"


def onnx_graph(text, opset=18, functions=""):
    from onnx import parser

    imports = f'"" : {opset}, "local" : 1, "custom" : 1, "ai.onnx.ml" : 3'
    return parser.parse_model(f"<ir_version: 9, opset_import: [{imports}]> g {text} {functions}")
