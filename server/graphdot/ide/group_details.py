"""What the details pane shows of a group of nodes."""

from collections import Counter
from collections.abc import Iterator

from graphdot.analysis.costs.wording import cost_notes, cost_rows
from graphdot.analysis.size_names import size_names
from graphdot.ide.details import Details, Row, sections
from graphdot.ir.analysis import Analysis
from graphdot.ir.count import variables
from graphdot.ir.overlay import Overlay
from graphdot.text.wording import printable
from graphdot.view.locate import GroupInfo


def describe_group(analysis: Analysis, group: GroupInfo, limit: int) -> Details:
    ops = Counter(member.distinct_op for member in group.members)
    totals = [("nodes", f"{ops.total():,}"), *cost_rows(group.cost)]
    totals += [("", printable(note)) for note in cost_notes(group.cost)]
    parts = {
        "Outputs": (
            Row(
                "",
                printable(value.name),
                printable(analysis.type_of(value).describe()),
                value.graph,
                value.producer,
            )
            for value in group.outputs
        ),
        **({analysis.overlay.title: _measured(analysis.overlay, group)} if analysis.overlay else {}),
        "Sizes": _sizes(analysis, group),
        "Repeats": _repeats(group),
        "Totals": (Row(name, figure) for name, figure in totals),
        "Ops": (Row(printable(op), f"{count:,}") for op, count in ops.most_common()),
    }
    kind = " · ".join(filter(None, ["group", printable(group.group.module_class)]))
    return Details(printable(group.label), kind, sections(parts, limit))


def _sizes(analysis: Analysis, group: GroupInfo) -> Iterator[Row]:
    """What the short names on its box stand for."""
    shapes = [analysis.type_of(value).shape for value in group.outputs]
    short = dict(size_names(analysis).explanations(shapes))
    if formulas := group.cost.formulas:
        for variable in variables(formulas.flops):
            short.setdefault(
                formulas.dimensions.short_name(variable), formulas.dimensions.name(variable) or variable
            )
    return (
        Row(printable(name), printable(meaning), "for short")
        for name, meaning in short.items()
        if name != meaning
    )


def _measured(overlay: Overlay, group: GroupInfo) -> Iterator[Row]:
    for series in overlay.series.values():
        if (total := series.total(group.graph, group.members)) is not None:
            yield Row(series.title, series.text(total), "" if series.adds_up else "the largest")


def _repeats(group: GroupInfo) -> Iterator[Row]:
    stack = group.group
    if stack.kind != "stack":
        return
    alike = "the same ops and wiring, and different sizes" if stack.varies else "the same structure"
    yield Row("members", f"{len(stack.parts):,}, with {alike}")
    for at in stack.shared_by_members:
        member = group.graph.wiring.members[at]
        yield Row("shared by all", printable(member.label), printable(member.what), group.graph, member)
