"""What the commands answer. docs/protocol.md describes the fields."""

import base64
from typing import TYPE_CHECKING, NotRequired, TypedDict

from lsprotocol import types

from graphdot.analysis.report import ProblemJson
from graphdot.drawing.index import PictureIndex
from graphdot.drawing.options import OptionJson
from graphdot.drawing.output import Drawing
from graphdot.ide.details import Details, Row, Section

if TYPE_CHECKING:
    from graphdot.analysis.costs.report import CostsJson
    from graphdot.view.cost_report import ModuleJson, TableRow

# The most that one section of the details pane lists.
ROWS = 100


class KeyedProblem(ProblemJson):
    key: str | None


class MeasureJson(TypedDict):
    name: str
    title: str


class DataJson(TypedDict):
    source: str
    isRun: bool
    stale: bool
    measures: list[MeasureJson]


class PictureContent(TypedDict):
    format: str
    content: str


class RenderResult(PictureIndex, PictureContent):
    # Only for a preview: what `graphdot.exportPicture` knows the picture by.
    picture: str | None
    abilities: list[str]
    version: int | None
    shapesPending: bool
    dimensions: list[str]
    problems: list[KeyedProblem]
    data: DataJson | None


class RowJson(TypedDict):
    label: str
    value: str
    detail: str
    key: str | None
    graph: str | None


class SectionJson(TypedDict):
    title: str
    rows: list[RowJson]


class BriefProblem(TypedDict):
    severity: str
    code: str
    message: str


class SourceRow(TypedDict):
    place: str
    function: str
    text: str
    state: str
    remark: str


class Description(TypedDict):
    key: str
    graph: str
    path: list[str]
    title: str
    subtitle: str
    sections: list[SectionJson]
    range: types.Range | None
    problems: list[BriefProblem]
    documentation: str
    isGroup: bool
    hasValues: bool
    hasDistribution: bool
    source: list[SourceRow]


class OptionsResult(TypedDict):
    options: list[OptionJson]


class ValuesResult(TypedDict):
    values: list[str]
    total: int | None
    # Only for a quantized constant: the real number that each of `values` stands for.
    dequantized: NotRequired[list[str]]


class ModuleRowJson(TypedDict):
    name: str
    moduleClass: str
    output: str
    parameters: str
    flops: str
    key: str | None


class CostsResult(TypedDict):
    costs: "CostsJson"
    modules: "ModuleJson"
    # The same in words, for a client to show as they are.
    sections: list[SectionJson]
    table: list[ModuleRowJson]


class ExtractResult(TypedDict):
    inputs: list[str]
    outputs: list[str]
    nodes: int
    notes: list[str]


def render_result(drawing: Drawing, format: str) -> RenderResult:
    """As for a picture of no open document, with no problems."""
    return {
        **drawing.index(),
        **picture_content(drawing.content, format),
        "picture": None,
        "abilities": [],
        "version": None,
        "shapesPending": False,
        "dimensions": [],
        "problems": [],
        "data": None,
    }


def picture_content(content: str | bytes, format: str) -> PictureContent:
    text = content if isinstance(content, str) else base64.b64encode(content).decode()
    return {"format": format, "content": text}


def description_json(key: str, graph_id: str, path: list[str], details: Details) -> Description:
    """As for something that is no member of the model on show. A member fills in the rest."""
    return {
        "key": key,
        "graph": graph_id,
        "path": path,
        "title": details.title,
        "subtitle": details.subtitle,
        "sections": list(map(section_json, details.sections)),
        "range": None,
        "problems": [],
        "documentation": "",
        "isGroup": False,
        "hasValues": False,
        "hasDistribution": False,
        "source": [],
    }


def section_json(section: Section) -> SectionJson:
    rows = [*section.rows, Row("", "…")] if section.cut else section.rows
    return {"title": section.title, "rows": list(map(_row_json, rows))}


def module_row_json(row: "TableRow") -> ModuleRowJson:
    return {
        "name": row.name,
        "moduleClass": row.module_class,
        "output": row.output,
        "parameters": row.parameters,
        "flops": row.flops,
        "key": row.key,
    }


def _row_json(row: Row) -> RowJson:
    key = row.graph.keys[row.member] if row.graph and row.member else None
    return {
        "label": row.label,
        "value": row.value,
        "detail": row.detail,
        "key": key,
        "graph": row.graph.id if row.graph and not key else None,
    }
