"""Reads node data of any of its kinds, which it tells by content."""

import json
import math
import numbers
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from graphdot.analysis.overlays.names import NameIndex
from graphdot.analysis.overlays.of_run import run_overlay
from graphdot.analysis.overlays.tables import read_table
from graphdot.analysis.runs.result import RunJson
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Model
from graphdot.ir.members import Member
from graphdot.ir.overlay import Overlay, Place, Reading, Series
from graphdot.limits import MAX_NODE_DATA_BYTES
from graphdot.text.wording import counted, cut, printable, quoted

_KERNEL_SUFFIX = "_kernel_time"
_LONGEST_WORDS = 60
_KINDS = (
    "an ONNX Runtime profile, Model Explorer's node data, a run's results, or an object of names and numbers"
)


def read_overlay(data: str | os.PathLike[str] | Mapping[str, object], model: Model) -> Overlay:
    """`data` is a file's path, or what its JSON would give. Raises `InvalidOption`."""
    names = NameIndex(model.graphs)
    source = "the data" if isinstance(data, Mapping) else os.fspath(data)
    try:
        if isinstance(data, Mapping):
            return _of_json(data, names, source)
        return _of_file(Path(data), names)
    except UnicodeDecodeError:
        cause: object = "it is not UTF-8 text; in a spreadsheet, save it as CSV UTF-8"
    except OSError as error:
        cause = error.strerror
    except ValueError as error:
        cause = error
    except (KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        cause = f"it is not {_KINDS}"
    raise InvalidOption(f"cannot read the node data in {source}: {cause}")


def _of_file(path: Path, names: NameIndex) -> Overlay:
    if path.stat().st_size > MAX_NODE_DATA_BYTES:
        raise ValueError(f"it is over {MAX_NODE_DATA_BYTES >> 20} MB, which is the limit")
    text, source = path.read_bytes().decode("utf-8-sig"), printable(path.name)
    if "\0" in text:
        raise UnicodeDecodeError("utf-8", b"", 0, 0, "")
    if text.lstrip().startswith(("{", "[")):
        return _of_json(json.loads(text, strict=False), names, source)
    return _overlay(source, read_table(text, names.known), names.of_name, names)


def _of_json(data: Any, names: NameIndex, source: str) -> Overlay:
    if isinstance(data, list) or isinstance(data.get("traceEvents"), list):
        return _of_profile(data if isinstance(data, list) else data["traceEvents"], names, source)
    if isinstance(data.get("tensors"), Mapping) and isinstance(data.get("nodes"), Mapping):
        return run_overlay(cast(RunJson, data), names)
    if isinstance(data.get("error"), str) and data.keys() == {"path", "error"}:
        raise ValueError(f"that run did not take place: {data['error']}")
    # Model Explorer has the results of one graph, or those of each graph under its id.
    graphs = data.get("graphsData", data)
    graphs = [graphs] if isinstance(graphs.get("results"), Mapping) else list(graphs.values())
    if graphs and all(isinstance(each, Mapping) and "results" in each for each in graphs):
        entries = [(name, result.get("value")) for each in graphs for name, result in each["results"].items()]
        title = next((each["name"] for each in graphs if isinstance(each.get("name"), str)), "value")
        return _overlay(source, {title: entries}, names.of_name, names)
    for name, value in data.items():
        if value is not None and not _is_number(value):
            raise ValueError(f"{quoted(str(name))} has no number, so it is not {_KINDS}")
    return _overlay(source, {"value": data.items()}, names.of_name, names)


def _of_profile(events: list[Any], names: NameIndex, source: str) -> Overlay:
    """A node has the mean of its times in all the runs."""
    microseconds = Counter[str]()
    for event in events:
        if event.get("cat") == "Node" and event["name"].endswith(_KERNEL_SUFFIX):
            microseconds[event["name"].removesuffix(_KERNEL_SUFFIX)] += event["dur"]
    if not microseconds:
        raise ValueError("it has no times of nodes; profile a session that is run at least once")
    runs = sum(event.get("name") == "model_run" for event in events) or 1
    times = [(name, total / runs / 1e6) for name, total in microseconds.items()]
    overlay = _overlay(
        source, {"time": times}, lambda name: names.of_kernel(name) or names.of_nameless(name), names, True
    )
    total = overlay.series["time"].text(sum(seconds for _, seconds in times))
    return replace(overlay, summary=[f"{total} in all, as the mean of {counted(runs, 'run')}"])


def _overlay(
    source: str,
    columns: Mapping[str, Iterable[tuple[str, object]]],
    find: Callable[[str], Member | None],
    names: NameIndex,
    in_seconds: bool = False,
) -> Overlay:
    """The numbers of names that lead to the same node add up."""
    series: dict[str, Series] = {}
    unmatched: dict[str, None] = {}
    readings: dict[Place, list[Reading]] = {}
    for title, entries in columns.items():
        values: dict[Place, float] = {}
        words: dict[Place, str] = {}
        for name, value in entries:
            if (member := find(name)) is None:
                unmatched[name] = None
            elif _is_number(value) and math.isfinite(number := float(cast(float, value))):
                values[names.place(member)] = values.get(names.place(member), 0) + number
            elif value is not None:
                words[names.place(member)] = printable(cut(str(value), _LONGEST_WORDS))
        one = series[title] = Series(printable(title), values, in_seconds, words=words)
        for place, text in (words | {place: one.text(number) for place, number in values.items()}).items():
            readings.setdefault(place, []).append(Reading(one.title, text))
    return Overlay(source, series, readings=readings, unmatched=list(unmatched))


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
