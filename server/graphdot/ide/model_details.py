"""What a preview shows of a whole model's costs."""

from collections.abc import Iterator

from graphdot.analysis.costs.memory_wording import cache_rows, peak_text
from graphdot.analysis.costs.peak import Peak
from graphdot.analysis.costs.summary import Costs
from graphdot.analysis.costs.units import format_bytes
from graphdot.analysis.costs.wording import cost_rows
from graphdot.ide.details import Row, Section, sections
from graphdot.text.wording import printable


def describe_costs(costs: Costs, limit: int) -> list[Section]:
    totals = [*cost_rows(costs.total), *(("", note) for note in costs.notes)]
    cache = cache_rows(costs.cache) if costs.cache else ()
    parts = {
        "Totals": (Row(name, printable(figure)) for name, figure in totals),
        "Peak activations": _peak(costs.peak) if costs.peak else iter(()),
        "Key-value cache": (Row(name, printable(figure)) for name, figure in cache),
    }
    return sections(parts, limit)


def _peak(peak: Peak) -> Iterator[Row]:
    yield Row("size", printable(peak_text(peak)))
    yield Row("while running", printable(peak.node.label), printable(peak.node.op), peak.graph, peak.node)
    for value, size in peak.tensors:
        yield Row("", printable(value.name), format_bytes(size), value.graph, value.producer)
