"""The commands behind a preview's table of weights, and the histogram in its details pane.

They import the analysis on first use, since no first picture needs NumPy.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypedDict

from lsprotocol import types

from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.errors import NodeNotFound
from graphdot.lsp.commands.arguments import KeyArgument, WeightsArgument
from graphdot.lsp.server import Server

if TYPE_CHECKING:
    from graphdot.analysis.tensors.report import HistogramJson, WeightJson
    from graphdot.analysis.tensors.survey import Surveyed
    from graphdot.analysis.tensors.wording import Cells


class WeightRow(TypedDict):
    key: str
    weight: WeightJson
    # The same in words, for a client to show as they are.
    cells: Cells


class WeightsResult(TypedDict):
    summary: list[str]
    rows: list[WeightRow]


class WeightResult(WeightRow):
    histogram: HistogramJson | None


async def list_weights(server: Server, argument: WeightsArgument) -> WeightsResult:
    with server.file(argument.uri) as file:
        model = (await file.current()).model

    def read(cancel: CancelToken) -> WeightsResult:
        from graphdot.analysis.tensors.survey import survey
        from graphdot.analysis.tensors.wording import summary

        # A user goes back to the table after each row that they follow.
        surveyed = kept_on(model, survey, cancel, progress)
        return {"summary": summary(surveyed), "rows": [_row(each) for each in surveyed]}

    with _reporting(server, argument.progress_token) as progress:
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


def _row(surveyed: Surveyed) -> WeightRow:
    from graphdot.analysis.tensors.report import weight_json
    from graphdot.analysis.tensors.wording import cells

    stored = surveyed.stored
    return {
        "key": stored.graph.keys[stored.member],
        "weight": weight_json(surveyed),
        "cells": cells(surveyed),
    }


@contextmanager
def _reporting(server: Server, token: str) -> Iterator[Callable[[int, int], None] | None]:
    """Gives what another thread may call. It sends `$/progress` for each new percentage."""
    if not token:
        yield None
        return
    loop = asyncio.get_running_loop()
    reported = 0
    has_ended = False

    def send(value: object) -> None:
        # A cancelled thread runs on to its next chunk.
        if not has_ended:
            server.progress(types.ProgressParams(token, value))

    def report(done: int, total: int) -> None:
        nonlocal reported
        percentage = 100 * done // (total or 1)
        if percentage > reported:
            reported = percentage
            loop.call_soon_threadsafe(send, types.WorkDoneProgressReport(percentage=percentage))

    send(types.WorkDoneProgressBegin("Reading weights", percentage=0))
    try:
        yield report
    finally:
        send(types.WorkDoneProgressEnd())
        has_ended = True
