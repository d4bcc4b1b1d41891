"""All that is known of a node or a value, as plain text, for hover and the preview's details pane."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, repeat

from graphdot.analysis.costs.local import constant_cost, own_cost
from graphdot.analysis.costs.wording import cost_rows
from graphdot.analysis.lost_sizes import data_sizes_in, has_unknown_size, losses
from graphdot.analysis.size_names import size_names
from graphdot.ir.analysis import Analysis
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.overlay import Overlay, place_of
from graphdot.ir.types import ValueType
from graphdot.text.wording import counted, printable

_ROLE_NAMES = {"annotation": "type annotation", "result": "function result", "mention": "reference"}
_LONGEST_DOC = 600

# Each input's formal name and value.
_Inputs = list[tuple[str, Value | None]]


@dataclass(frozen=True)
class Row:
    label: str
    value: str
    detail: str = ""
    # What the row links to: a member of a graph, or a graph itself.
    graph: Graph | None = None
    member: Member | None = None


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[Row]
    # Whether there are more rows than were asked for.
    cut: bool = False


@dataclass(frozen=True)
class Details:
    title: str
    subtitle: str
    sections: Sequence[Section]


def describe(analysis: Analysis, graph: Graph, member: Member, limit: int) -> Details:
    """Each section has at most `limit` rows. While inference is pending, it never reads the whole graph."""
    if isinstance(member, Node):
        subtitle = f"{member.domain}.{member.op}" if member.domain else member.op or "no op type"
        inputs = _listed_inputs(graph, member, limit)
        parts = {
            "Outputs": _outputs(analysis, graph, member),
            "Inputs": _inputs(analysis, graph, member, inputs),
            "Sizes": _sizes(analysis, graph, member),
            "Quantization": _quantization(analysis, graph, member, inputs),
            "Attributes": _attributes(member),
            "Cost": _cost(analysis, graph, member),
            "Graphs": _graphs(graph, member),
            "Device": iter([Row("", printable(member.device))] if member.device else ()),
            "Consumers": _consumers(graph, member),
            "Doc string": iter([Row("", printable(member.doc[:_LONGEST_DOC]))] if member.doc else ()),
        }
    else:
        assert isinstance(member, Declared)
        subtitle = _ROLE_NAMES.get(member.role, member.what) + (
            f" of {member.signature}" if member.signature else ""
        )
        constant = member.constant
        of_type = constant.type if constant else analysis.declared_type(graph, member)
        summary = constant.describe() if constant else _type_text(analysis, of_type)
        parts = {
            "Type": iter([Row("", summary)]),
            "Sizes": _sizes(analysis, graph, member),
            "Quantization": _stored_quantization(of_type, constant),
            "Also called": (Row("", printable(alias)) for alias in member.aliases),
            "Cost": _cost(analysis, graph, member),
            "Refers to": _inputs(analysis, graph, member, _listed_inputs(graph, member, limit)),
            "Consumers": _consumers(graph, member),
        }
    if overlay := analysis.overlay:
        first, *rest = parts.items()
        parts = dict([first, (overlay.title, _readings(overlay, graph, member)), *rest])
    return Details(printable(member.label), printable(subtitle), sections(parts, limit))


def sections(parts: Mapping[str, Iterator[Row]], limit: int) -> list[Section]:
    listed = {title: list(islice(rows, limit + 1)) for title, rows in parts.items()}
    return [Section(title, rows[:limit], len(rows) > limit) for title, rows in listed.items() if rows]


def _type_text(analysis: Analysis, of_type: ValueType) -> str:
    text = printable(of_type.describe())
    if of_type.shape is None and of_type.element is None:
        unknown = f"{text}, shape not known" if text else "type not known"
        return f"{unknown} without TensorFlow" if analysis.lacks_tensorflow else unknown
    return text


def _outputs(analysis: Analysis, graph: Graph, node: Node) -> Iterator[Row]:
    for port, of_type in enumerate(analysis.output_types(graph, node)):
        if name := node.output_name(port):
            yield Row("", printable(name), _type_text(analysis, of_type))


def _readings(overlay: Overlay, graph: Graph, member: Member) -> Iterator[Row]:
    """An output has those of the value that it stands for."""
    if not member.defines and member.refs and (value := graph.resolve(member.refs[0])):
        graph, member = value.graph, value.producer
    place = place_of(graph, member)
    return (Row(*reading) for reading in (overlay.readings.get(place, ()) if place else ()))


def _listed_inputs(graph: Graph, member: Member, limit: int) -> _Inputs:
    """One more than the limit, which tells that the list is cut."""
    formals = member.input_names(graph) if isinstance(member, Node) else repeat("")
    return list(zip(formals, map(graph.resolve, member.refs[: limit + 1]), strict=False))


def _inputs(analysis: Analysis, graph: Graph, member: Member, inputs: _Inputs) -> Iterator[Row]:
    for (formal, value), written, ref in zip(inputs, member.inputs, member.refs, strict=False):
        if value is None:
            yield Row(printable(formal), printable(written), "not defined" if written else "omitted")
        else:
            detail = "control" if ref.control else _value_text(analysis, value)
            if value.graph.model is not graph.model and value.graph.model.path:
                yield Row(
                    printable(formal), printable(written), f"{detail}, in {value.graph.model.path.name}"
                )
            else:
                yield Row(printable(formal), printable(written), detail, value.graph, value.producer)


def _value_text(analysis: Analysis, value: Value) -> str:
    constant = value.producer.constant
    if constant and constant.values is not None and len(constant.values) <= 8:
        return constant.describe()
    return printable(analysis.type_of(value).describe())


def _sizes(analysis: Analysis, graph: Graph, member: Member) -> Iterator[Row]:
    """What the names in its shapes stand for, and why a size is not known."""
    if analysis.pending:
        return
    types = analysis.output_types(graph, member)
    if isinstance(member, Declared):
        types = (analysis.declared_type(graph, member),)
        if not member.defines and member.refs and (value := graph.resolve(member.refs[0])):
            graph, member = value.graph, value.producer
    for short in size_names(analysis).explanations(of_type.shape for of_type in types):
        yield Row(printable(short.name), printable(short.meaning), "for short")
    for size in data_sizes_in(analysis, types):
        detail = "finds it in the data; it can be pinned"
        yield Row(printable(size.name), printable(size.node.label), detail, size.graph, size.node)
    for loss in losses(analysis, graph, member) if any(map(has_unknown_size, types)) else ():
        yield Row("?", printable(loss.member.label), printable(loss.reason), loss.graph, loss.member)


def _quantization(analysis: Analysis, graph: Graph, node: Node, inputs: _Inputs) -> Iterator[Row]:
    for port, of_type in enumerate(analysis.output_types(graph, node)):
        if of_type.quantization:
            yield Row(
                "output" if len(node.defines) == 1 else f"output {port}", of_type.quantization.describe()
            )
    for slot, (formal, value) in enumerate(inputs):
        if quantization := analysis.type_of(value).quantization:
            yield Row(printable(formal) or f"input {slot}", quantization.describe())


def _stored_quantization(of_type: ValueType, constant: Tensor | None) -> Iterator[Row]:
    if of_type.quantization is None:
        return
    yield Row("", of_type.quantization.describe())
    values = constant and constant.values
    if values and (real := of_type.quantization.dequantized(values, of_type.shape)):
        yield Row("dequantized", Tensor(of_type, decode=lambda: tuple(real)).describe_values())


def _attributes(node: Node) -> Iterator[Row]:
    # The framework's own bookkeeping comes last.
    for name in sorted(node.attributes, key=lambda name: name.startswith("_")):
        attribute = node.attributes[name]
        if "graph" not in attribute.kind:
            yield Row(printable(name), attribute.describe())


def _cost(analysis: Analysis, graph: Graph, member: Member) -> Iterator[Row]:
    """A figure that is zero or not known has no row."""
    if not member.defines:
        return
    held = constant_cost(analysis, graph, member)
    if held.parameters:
        parameters, weights = (Row(label, figure) for label, figure in cost_rows(held))
        yield from (parameters, replace(weights, detail="counted for the ops that read it"))
    cost = own_cost(analysis, graph, member)
    rows = [Row(label, figure) for label, figure in cost_rows(cost) if figure not in ("0", "0 B")]
    if cost.batch_assumed and rows and rows[-1].label in ("FLOPs", "activations"):
        rows[-1] = replace(rows[-1], detail="with the unknown first (batch) size as 1")
    yield from rows
    if cost.uncounted and cost.flops is None:
        is_loop = member.info.control == "loop" and cost.uncounted.keys() == {member.what}
        yield Row("FLOPs", "not counted", "its number of turns is not known" if is_loop else "no cost rule")


def _graphs(graph: Graph, node: Node) -> Iterator[Row]:
    for name, inner in node.runs(graph):
        yield Row(printable(name), printable(inner.name or inner.kind), counted(len(inner), "node"), inner)


def _consumers(graph: Graph, member: Member) -> Iterator[Row]:
    seen = {member}
    for symbol in member.defines:
        for user in graph.users(symbol) if graph.definition(symbol) is member else ():
            if user in seen or (isinstance(user, Declared) and user.role == "mention"):
                continue
            seen.add(user)
            refs = [ref for ref in user.refs if ref.symbol == symbol]
            how = ", in a subgraph" if not refs else ", control" * all(ref.control for ref in refs)
            yield Row("", printable(user.label), printable(user.what + how), graph, user)
