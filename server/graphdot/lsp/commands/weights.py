"""The commands behind a preview's table of weights, and the histogram in its details pane.

Their threads import the analysis, so that no other request waits for NumPy.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.errors import NodeNotFound
from graphdot.lsp.commands.arguments import (
    FileArgument,
    KeyArgument,
)
from graphdot.lsp.commands.reporting import reporting
from graphdot.lsp.server import Server

if TYPE_CHECKING:
    from graphdot.analysis.tensors.report import HistogramJson, WeightJson
    from graphdot.analysis.tensors.survey import Surveyed
    from graphdot.analysis.tensors.wording import Cells


@dataclass(frozen=True, kw_only=True)
class WeightsArgument(FileArgument):
    progress_token: str = ""


class WeightRow(TypedDict):
    key: str
    weight: "WeightJson"
    # The same in words, for a client to show as they are.
    cells: "Cells"


class WeightsResult(TypedDict):
    summary: list[str]
    rows: list[WeightRow]


class WeightResult(WeightRow):
    histogram: "HistogramJson | None"


async def list_weights(server: Server, argument: WeightsArgument) -> WeightsResult:
    with server.file(argument.uri) as file:
        model = (await file.current()).model

    def read(cancel: CancelToken) -> WeightsResult:
        from graphdot.analysis.tensors.survey import survey
        from graphdot.analysis.tensors.wording import summary

        # A user goes back to the table after each row that they follow.
        surveyed = kept_on(model, survey, cancel, lambda done, total: report("", 100 * done // (total or 1)))
        return {"summary": summary(surveyed), "rows": [_row(each) for each in surveyed]}

    with reporting(server, argument.progress_token, "Reading weights") as report:
        return await server.background.run(read)


async def describe_weight(server: Server, argument: KeyArgument) -> WeightResult:
    with server.file(argument.uri) as file:
        model = (await file.current()).model

    def read(cancel: CancelToken) -> WeightResult:
        from graphdot.analysis.tensors.report import histogram_json
        from graphdot.analysis.tensors.stored import stored_in
        from graphdot.analysis.tensors.survey import measure

        found = model.find(argument.key)
        stored = found and stored_in(*found)
        if not stored:
            raise NodeNotFound(f"no constant has the key {argument.key!r}")
        surveyed = measure(stored, cancel)
        return {**_row(surveyed), "histogram": histogram_json(surveyed, cancel)}

    return await server.background.run(read)


def _row(surveyed: "Surveyed") -> WeightRow:
    from graphdot.analysis.tensors.report import weight_json
    from graphdot.analysis.tensors.wording import cells

    stored = surveyed.stored
    return {
        "key": stored.graph.keys[stored.member],
        "weight": weight_json(surveyed),
        "cells": cells(surveyed),
    }
