"""What the details pane shows of a group of nodes."""

from collections import Counter

from graphdot.analysis.costs.wording import cost_notes, cost_rows
from graphdot.ide.details import Details, Row, sections
from graphdot.ir.analysis import Analysis
from graphdot.ir.members import Node
from graphdot.text.wording import printable
from graphdot.view.locate import GroupInfo


def describe_group(analysis: Analysis, group: GroupInfo, limit: int) -> Details:
    ops = Counter(member.distinct_op for member in group.members if isinstance(member, Node))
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
        "Totals": (Row(name, figure) for name, figure in totals),
        "Ops": (Row(printable(op), f"{count:,}") for op, count in ops.most_common()),
    }
    return Details(printable(group.label), "group", sections(parts, limit))
