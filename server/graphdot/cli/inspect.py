"""`graphdot inspect`."""

import argparse
import json
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from graphdot.analysis.costs.memory_wording import cache_rows, peak_text
from graphdot.analysis.costs.summary import Costs, OpCost
from graphdot.analysis.costs.units import format_bytes
from graphdot.analysis.costs.wording import cost_rows, flops_figure, flops_text
from graphdot.analysis.report import model_json
from graphdot.analysis.running import running_nodes
from graphdot.cli import loading
from graphdot.cli.terminal import coloured, progress
from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Node
from graphdot.ir.types import ValueType
from graphdot.text.wording import counted, printable
from graphdot.view.cost_report import ModelCosts, module_json

_LISTED_ENDS = 20
_LISTED_ALIVE = 8
_FIGURES = ("parameters", "weights", "activations", "FLOPs")

Listing = Sequence[tuple[str, str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print each file's graphs as one object")
    parser.add_argument("--levels", type=int, metavar="N", help="list modules so many levels deep")
    loading.add_shape_arguments(parser)
    loading.add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    loader = loading.ModelLoader.of(arguments)

    def inspect_file(path: str) -> int:
        analysis = loader.load(path)
        costs = ModelCosts(analysis, RenderOptions.from_python())
        with progress(f"Counting the costs of {path}"):
            if arguments.json:
                report = model_json(analysis, costs, costs.scope_paths)
                text = json.dumps({"path": path, **report, "modules": module_json(costs.modules)})
            else:
                text = "\n".join(_summary(path, analysis, costs, arguments.levels))
        print(text)
        return 0

    return loading.for_each_file(arguments, inspect_file)


def _summary(path: str, analysis: Analysis, costs: ModelCosts, levels: int | None) -> Iterator[str]:
    model = analysis.model
    served = model.main.signatures[:1]
    ops = Counter(node.distinct_op for _, node in running_nodes(model, served))
    nodes = sum(map(len, model.graphs))
    run = f", of which {served[0]} runs {ops.total():,}" if ops.total() < nodes else ""
    kinds = Counter[str](graph.kind for graph in model.graphs)
    counts = [
        (label, f"{kinds[kind]:,}")
        for label, kind in (("Functions", "function"), ("Subgraphs", "subgraph"))
        if kinds[kind]
    ]
    keys = [*model.main.signatures, *(key for graph in model.graphs for key in graph.body.signature_keys)]
    signatures = [("Signatures", ", ".join(keys))] if keys else []
    severities = Counter(problem.severity for problem in analysis.problems)
    problems = [
        (
            "Problems",
            ", ".join(f"{n} {severity}" for severity, n in severities.items()) + "; see `graphdot check`",
        )
    ]
    overview = [
        ("Format", model.format),
        *model.metadata.items(),
        ("Nodes", f"{nodes:,}{run}"),
        *counts,
        *signatures,
    ]
    yield from _table(path, overview + problems * bool(severities))
    entries = [graph for graph in model.graphs if graph is model.main or graph.body.signature_keys]
    for graph in entries:
        inputs, outputs = _ends(analysis, graph)
        whose = _of(graph.body.signature_keys)
        yield from _table(f"Inputs{whose}", inputs, _LISTED_ENDS)
        yield from _table(f"Outputs{whose}", outputs, _LISTED_ENDS)
    yield from _totals(costs, model.main)
    if costs.total.unsized and _has_open_input(analysis, model.main):
        yield "  To count these, pin the inputs' sizes with --input-shape or --dim."
    from_data = [size.name for size in analysis.data_sizes if size.value is None]
    if costs.total.unsized and from_data:
        yield printable(f"  These sizes depend on data, and take a --dim too: {', '.join(from_data)}.")
    yield from _peak(costs)
    yield from _table("Key-value cache", list(cache_rows(costs.cache)) if costs.cache else [])
    yield from _table(
        f"Ops {f'of {served[0]}' if run else 'in the file'}, with the FLOPs counted above",
        [(op or "(none)", _op_figures(count, costs.ops.get(op))) for op, count in ops.most_common()],
    )
    if costs.modules.children:
        yield coloured("Modules", "bold")
        yield textwrap.indent(costs.summary(levels), "  ")


def _of(signatures: Sequence[str]) -> str:
    return f" of {', '.join(signatures)}" if signatures else ""


def _totals(costs: Costs, graph: Graph) -> Iterator[str]:
    known = dict(cost_rows(costs.total))
    if "activation bytes" in known:
        known["activations"] = f"{known['activation bytes']} bytes"
    formula = known.get("FLOPs formula")
    if formula and costs.total.unsized != costs.total.sizeless:
        known["FLOPs"] = flops_figure(costs.total)
    rows = [(name, known.get(name, "not known")) for name in _FIGURES]
    whose = _of(graph.signatures[:1] or graph.body.signature_keys)
    yield from _table(f"Costs{whose}", [*rows, ("formula", formula)] if formula else rows)
    yield from (f"  {printable(note)}" for note in costs.notes)


def _peak(costs: Costs) -> Iterator[str]:
    if peak := costs.peak:
        title = f"Peak activations: {peak_text(peak)}, while {peak.node.label} ({peak.node.op}) runs"
        yield from _table(
            title, [(live.name, format_bytes(live.bytes)) for live in peak.tensors], _LISTED_ALIVE
        )
        if peak.unsized:
            yield f"  Sizes not known, so not in the peak: {counted(peak.unsized, 'tensor')}."


def _has_open_input(analysis: Analysis, graph: Graph) -> bool:
    types = [analysis.declared_type(graph, member) for member in graph.inputs]
    types = types or [t for n in graph.nodes if n.info.is_input for t in analysis.output_types(graph, n)]
    # A pin cannot give the shape of the variable behind a handle.
    return any(found.size is None and found.dtype != "resource" for found in types)


def _op_figures(count: int, cost: OpCost | None) -> str:
    if not (cost and cost.counted):
        return f"{count:,}"
    left_out = cost.uncounted + cost.sizeless
    gap = "not counted" if left_out == cost.nodes else f"{left_out:,} not counted" * bool(left_out)
    return f"{count:<7,}  " + "; ".join(filter(None, (flops_text(cost.counted), gap)))


def _ends(analysis: Analysis, graph: Graph) -> tuple[Listing, Listing]:
    """The declared inputs and outputs.

    A bare GraphDef has none. Its placeholders stand in, and what its result nodes read, or else its sinks.
    """

    def computed(nodes: Sequence[Node]) -> Listing:
        typed = ((node, analysis.output_types(graph, node)) for node in nodes)
        return [(node.label, types[0].describe()) for node, types in typed if types]

    inputs, outputs = (
        [_end(member, analysis.declared_type(graph, member)) for member in side]
        for side in (graph.inputs, graph.outputs)
    )
    if inputs or outputs:
        return inputs, outputs
    placeholders = [node for node in graph.nodes if node.info.is_input]
    results = [
        (node.inputs[0], analysis.type_of(value).describe())
        for node in graph.nodes
        if node.info.is_output and node.inputs and (value := graph.resolve(node.ref(0)))
    ]
    return computed(placeholders), results or computed([node for node in graph.output_nodes() if node.inputs])


def _end(member: Declared, of_type: ValueType) -> tuple[str, str]:
    """Under the name that a signature gives it, with what a caller needs to convert its values."""
    name = f"{', '.join(member.aliases)} ({member.name})" if member.aliases else member.name
    quantization = f", {of_type.quantization.describe()}" if of_type.quantization else ""
    return name, of_type.describe() + quantization


def _table(title: str, rows: Listing, limit: int | None = None) -> Iterator[str]:
    shown = [(printable(name), printable(value)) for name, value in rows[:limit]]
    if shown:
        yield coloured(printable(title), "bold")
        width = min(max(len(name) for name, _ in shown), 60)
        yield from (f"  {name:{width}}  {value}".rstrip() for name, value in shown)
    if len(rows) > len(shown):
        yield f"  … and {len(rows) - len(shown):,} more"
