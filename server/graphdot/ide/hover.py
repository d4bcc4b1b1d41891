"""Hover: what a name stands for, and what an op or an attribute means."""

from typing import NamedTuple

from graphdot.analysis.documentation import Documentation
from graphdot.ide.details import Row, Section, describe
from graphdot.ide.markdown import code, plain
from graphdot.ide.op_help import attribute_markdown, op_markdown
from graphdot.ide.targets import Target, function_at, target_at
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.ir.signature import OpText
from graphdot.text.span import Span
from graphdot.text.wording import counted

_ROWS = 12
_LISTED_SECTIONS = ("Outputs", "Inputs", "Sizes")
_ONE_LINE_SECTIONS = ("Outputs", "Type", "Device", "Doc string")


class Hover(NamedTuple):
    markdown: str
    span: Span


def hover(analysis: Analysis, offset: int, documentation: Documentation) -> Hover | None:
    target = target_at(analysis.model, offset)
    if target and target.span:
        markdown = _explain(analysis, target, documentation)
        return Hover(markdown, target.span) if markdown else None
    function = function_at(analysis.model, offset)
    return (
        Hover(_function(function), function.body.name_span) if function and function.body.name_span else None
    )


def _explain(analysis: Analysis, target: Target, documentation: Documentation) -> str:
    graph = target.graph
    member = target.member
    mark = target.mark
    assert mark
    if value := target.value:
        heading = ""
        if mark.role == "input" and len(analysis.output_types(value.graph, value.producer)) > 1:
            control = isinstance(mark.key, int) and member.refs[mark.key].control
            heading = (
                ""
                if control or value.port < 0
                else f"{code(value.name)} {plain(analysis.type_of(value).describe())}\n\n"
            )
        return heading + _member(analysis, value.graph, value.producer)
    if mark.role == "function":
        function = graph.function(str(mark.key))
        return _function(function) if function else ""
    if (
        mark.role in ("op", "attribute")
        and isinstance(member, Node)
        and (signature := member.signature(graph))
    ):
        text = OpText() if member.function(graph) else documentation.of(graph.model.dialect, signature)
        if mark.role == "op":
            return op_markdown(signature, text)
        if mark.key in signature.attributes:
            return attribute_markdown(signature, signature.attributes[str(mark.key)], text)
    if mark.role in ("attribute", "attribute-value") and isinstance(member, Node):
        attribute = member.attributes.get(str(mark.key))
        return f"{code(str(mark.key))} = {code(attribute.describe())}" if attribute else ""
    return _member(analysis, graph, member) if mark.role in ("name", "op") else ""


def _member(analysis: Analysis, graph: Graph, member: Member) -> str:
    details = describe(analysis, graph, member, _ROWS)
    blocks = [f"**{plain(details.subtitle)}** {code(details.title)}", *map(_section, details.sections)]
    if isinstance(member, Node) and member.source:
        # An editor shows only the first lines. Finding the file would hold up the hover.
        frame = member.source[0]
        place = code(f"{frame.file_name}:{frame.line}")
        blocks.insert(1, f"**Exported from** {place} {code(frame.text)}".strip())
    if graph.model is not analysis.model and graph.model.path:
        blocks.append(f"Defined in {code(graph.model.path.name)}")
    if analysis.pending:
        blocks.append("*Shape inference is running; these are the shapes that the file states.*")
    return "\n\n".join(blocks)


def _function(function: Graph) -> str:
    signature = op_markdown(function.signature, OpText()) if function.signature else code(function.name)
    return f"**function** of {counted(len(function), 'node')}\n\n{signature}"


def _section(section: Section) -> str:
    rows = [_row(row, section.title) for row in section.rows] + ["…"] * section.cut
    if section.title in _ONE_LINE_SECTIONS and len(rows) == 1:
        row = section.rows[0]
        return f"**{section.title.removesuffix('s')}** {code(row.detail or row.value)}"
    # An editor shows about ten lines of a hover, so short rows share theirs.
    if section.title not in _LISTED_SECTIONS:
        return f"**{section.title}** {' · '.join(rows)}"
    return "\n".join([f"**{section.title}**", *(f"- {row}" for row in rows)])


def _row(row: Row, title: str) -> str:
    label = f"{plain(row.label)}{' =' if title == 'Attributes' else ':'} " if row.label else ""
    return f"{label}{code(row.value)} {plain(row.detail)}".strip()
