"""The commands behind a preview's details pane and search."""

from dataclasses import dataclass

from graphdot.analysis.weights import first_values, has_values
from graphdot.dialects.registry import dialect_of
from graphdot.drawing.options import RenderOptions
from graphdot.errors import InvalidOption, NodeNotFound
from graphdot.ide.details import describe
from graphdot.ide.group_details import describe_group
from graphdot.ide.markdown import as_prose
from graphdot.ide.op_help import op_summary
from graphdot.ir.analysis import Analysis
from graphdot.ir.attributes import format_scalar
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.lsp.commands.arguments import (
    DescribeArgument,
    FileArgument,
    KeyArgument,
    SearchArgument,
)
from graphdot.lsp.commands.results import (
    ROWS,
    CostsResult,
    Description,
    ValuesResult,
    description_json,
    module_row_json,
    section_json,
)
from graphdot.lsp.commands.sources import member_at, source_rows
from graphdot.lsp.server import Server
from graphdot.view.hits import search_picture
from graphdot.view.locate import find_group, path_to
from graphdot.view.search import SearchResult, search

_MOST_VALUES = 4096
_LISTED_COSTS = 12


@dataclass(frozen=True, kw_only=True)
class ValuesArgument(KeyArgument):
    count: int = 64


async def describe_node(server: Server, argument: DescribeArgument) -> Description | None:
    options = argument.options
    key = argument.key
    position = argument.position
    with server.file(argument.uri) as file:
        revision = await file.current()
        analysis = await revision.checked()
    if position is None:
        if key is None:
            raise InvalidOption("'key' must be a string")
        return await server.background.run(lambda _: _describe_key(server, analysis, options, key))
    found = member_at(server, analysis.model, position)
    return await server.background.run(
        lambda _: found and _describe_member(server, analysis, options, *found)
    )


async def model_costs(server: Server, argument: FileArgument) -> CostsResult:
    with server.file(argument.uri) as file:
        analysis = await (await file.current()).inferred()

    def count() -> CostsResult:
        # No first picture needs these.
        from graphdot.analysis.costs.report import costs_json
        from graphdot.ide.model_details import describe_costs
        from graphdot.view.cost_report import ModelCosts, module_json

        costs = ModelCosts(analysis, RenderOptions.from_python())
        return {
            "costs": costs_json(costs),
            "modules": module_json(costs.modules),
            "sections": list(map(section_json, describe_costs(costs, _LISTED_COSTS))),
            "table": list(map(module_row_json, costs.table())),
        }

    return await server.background.run(lambda _: count())


async def search_graph(server: Server, argument: SearchArgument) -> SearchResult:
    with server.file(argument.uri) as file:
        revision = await file.current()
    analysis, options, query, limit = revision.analysis, argument.options, argument.query, argument.limit
    return await server.background.run(
        lambda _: (
            search_picture(analysis, options, query, limit) if options else search(analysis, query, limit)
        )
    )


async def read_values(server: Server, argument: ValuesArgument) -> ValuesResult:
    key, count = argument.key, argument.count
    if not 0 < count <= _MOST_VALUES:
        raise InvalidOption(f"'count' must be from 1 to {_MOST_VALUES}")
    with server.file(argument.uri) as file:
        model = (await file.current()).model

    def read() -> ValuesResult:
        found = model.find(key)
        tensor = found[1].constant if found else None
        if not (found and tensor):
            raise NodeNotFound(f"no constant has the key {key!r}")
        values, quantization = first_values(*found, tensor, count), tensor.type.quantization
        result: ValuesResult = {"values": list(map(format_scalar, values)), "total": tensor.type.size}
        if quantization and (real := quantization.dequantized(values, tensor.type.shape)):
            result["dequantized"] = list(map(format_scalar, real))
        return result

    return await server.background.run(lambda _: read())


def _describe_key(server: Server, analysis: Analysis, options: RenderOptions, key: str) -> Description | None:
    if found := analysis.model.find(key):
        return _describe_member(server, analysis, options, *found)
    group = find_group(analysis, options, key)
    if group is None:
        return None
    description = description_json(key, group.graph.id, group.path, describe_group(analysis, group, ROWS))
    description["isGroup"] = True
    description["source"] = source_rows(server, analysis, group.members)
    return description


def _describe_member(
    server: Server, analysis: Analysis, options: RenderOptions, graph: Graph, member: Member
) -> Description:
    span = graph.span(member, "name")
    text = analysis.model.text
    tensor = member.constant
    signature = member.signature(graph) if isinstance(member, Node) else None
    documentation = signature and op_summary(server.files.documentation.of(analysis.model.dialect, signature))
    path = path_to(analysis, options, graph, member)
    details = describe(analysis, graph, member, ROWS)
    description = description_json(graph.keys[member], graph.id, path, details)
    description["range"] = server.mapper(text).range(span) if text and span else None
    description["problems"] = [
        {"severity": p.severity, "code": p.code, "message": p.message} for p in analysis.problems_of(member)
    ]
    description["documentation"] = as_prose(documentation or (signature.documentation if signature else ""))
    description["hasValues"] = bool(tensor and has_values(graph, tensor))
    has_checkpoint = member.info.is_variable and dialect_of(analysis.model).state_files(analysis.model)
    description["hasDistribution"] = bool(tensor or has_checkpoint)
    description["source"] = source_rows(server, analysis, [member] if isinstance(member, Node) else [])
    return description
