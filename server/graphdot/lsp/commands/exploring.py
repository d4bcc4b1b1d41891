"""The commands behind a preview's details pane and search."""

from typing import Any

from lsprotocol import types

from graphdot.drawing.options import RenderOptions
from graphdot.errors import InvalidOption, NodeNotFound
from graphdot.formats.weights.first_values import first_values
from graphdot.ide.details import describe
from graphdot.ide.group_details import describe_group
from graphdot.ir.attributes import format_scalar
from graphdot.ir.facts import Facts
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.lsp.commands.arguments import Argument, field, options_of
from graphdot.lsp.commands.results import ROWS, description_json
from graphdot.lsp.server import Server
from graphdot.view.locate import find_group, path_to
from graphdot.view.search import search

_MOST_VALUES = 4096


async def describe_node(server: Server, argument: Argument) -> dict[str, Any] | None:
    options = options_of(argument)
    with server.file(field(argument, "uri", str)) as file:
        facts = await (await file.current()).checked()
    if "position" not in argument:
        key = field(argument, "key", str)
        return await server.background.run(lambda _: _describe_key(server, facts, options, key))
    position = field(argument, "position", dict)
    line, character = (max(field(position, name, int), 0) for name in ("line", "character"))
    text = facts.model.text
    found = (
        facts.model.member_at(server.mapper(text).offset(types.Position(line, character))) if text else None
    )
    return await server.background.run(lambda _: found and _describe_member(server, facts, options, *found))


async def search_graph(server: Server, argument: Argument) -> Any:
    query, limit = field(argument, "query", str), field(argument, "limit", int, 100)
    with server.file(field(argument, "uri", str)) as file:
        facts = (await file.current()).facts
    return await server.background.run(lambda _: search(facts, query, limit))


async def read_values(server: Server, argument: Argument) -> dict[str, Any]:
    key, count = field(argument, "key", str), field(argument, "count", int, 64)
    if not 0 < count <= _MOST_VALUES:
        raise InvalidOption(f"'count' must be from 1 to {_MOST_VALUES}")
    with server.file(field(argument, "uri", str)) as file:
        model = (await file.current()).model

    def read() -> dict[str, Any]:
        found = model.find(key)
        tensor = found[1].constant if found else None
        if not (found and tensor):
            raise NodeNotFound(f"no constant has the key {key!r}")
        return {
            "values": list(map(format_scalar, first_values(*found, tensor, count))),
            "total": tensor.type.size,
        }

    return await server.background.run(lambda _: read())


def _describe_key(server: Server, facts: Facts, options: RenderOptions, key: str) -> dict[str, Any] | None:
    if found := facts.model.find(key):
        return _describe_member(server, facts, options, *found)
    group = find_group(facts, options, key)
    return group and description_json(key, group.graph.id, group.path, describe_group(facts, group, ROWS))


def _describe_member(
    server: Server, facts: Facts, options: RenderOptions, graph: Graph, member: Member
) -> dict[str, Any]:
    span, text, tensor = graph.span(member, "name"), facts.model.text, member.constant
    signature = member.signature(graph) if isinstance(member, Node) else None
    documentation = signature and server.files.documentation.of(facts.model.dialect, signature).summary
    path, details = path_to(facts, options, graph, member), describe(facts, graph, member, ROWS)
    return description_json(graph.keys[member], graph.id, path, details) | {
        "range": server.mapper(text).range(span) if text and span else None,
        "problems": [
            {"severity": p.severity, "code": p.code, "message": p.message} for p in facts.problems_of(member)
        ],
        "documentation": documentation or (signature.documentation if signature else ""),
        "hasValues": bool(tensor and not tensor.sparse and (tensor.payload or tensor.values)),
    }
