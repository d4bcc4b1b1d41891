"""A run's results as an overlay."""

from collections.abc import Iterator

from graphdot.analysis.overlays.names import NameIndex
from graphdot.analysis.runs import wording
from graphdot.analysis.runs.result import RunJson, TensorJson
from graphdot.ir.overlay import Overlay, Place, Reading, Series
from graphdot.ir.types import format_shape
from graphdot.text.numbers import seconds_text
from graphdot.text.wording import counted, first_few, printable

# Below this lies only the lowest float, with which a mask hides a score. It would outshine every tensor.
_MASKING = -1e30
_LISTED_INPUTS = 4


def run_overlay(run: RunJson, names: NameIndex) -> Overlay:
    """It asks only for the fields that every version of `graphdot run --json` has."""
    readings: dict[Place, list[Reading]] = {}
    magnitudes: dict[Place, float] = {}
    non_finite: dict[Place, float] = {}
    unmatched = []
    for name, tensor in run["tensors"].items():
        member = names.of_tensor(name)
        if member is None:
            unmatched.append(name)
            continue
        place = names.place(member)
        label = printable(name) if (member.output_count(names.graph_of(member)) or 0) > 1 else ""
        reading = Reading(label, wording.type_text(tensor), wording.statistics_text(tensor))
        readings.setdefault(place, []).append(reading)
        if (magnitude := _magnitude(tensor)) is not None:
            magnitudes[place] = max(magnitudes.get(place, 0), magnitude)
        if tensor["nonFinite"]:
            non_finite[place] = non_finite.get(place, 0) + tensor["nonFinite"]
    times: dict[Place, float] = {}
    for name, node in run["nodes"].items():
        if member := names.of_name(name):
            readings.setdefault(names.place(member), []).append(Reading("time", wording.time_text(node)))
            times |= {names.place(member): node["seconds"]} if node["seconds"] else {}
        else:
            unmatched.append(name)
    errors: dict[Place, float] = {}
    added: dict[Place, float] = {}
    for difference in against["tensors"] if (against := run.get("against")) else ():
        if member := names.of_tensor(difference["tensor"]):
            place = names.place(member)
            errors[place] = max(errors.get(place, 0), difference["relativeError"])
            added[place] = max(added.get(place, 0), difference["addedError"])
            adds = f"adds {difference['addedError']:.3g}; against {printable(difference['other'])}"
            readings.setdefault(place, []).append(Reading("error", wording.difference_text(difference), adds))
    series = {
        "added-error": Series("Added error", added, adds_up=False),
        "error": Series("Relative error", errors, adds_up=False),
        "time": Series("Time", times, in_seconds=True),
        "magnitude": Series("Largest magnitude", magnitudes, adds_up=False),
        "non-finite": Series("Non-finite values", non_finite),
    }
    if run.get("firstNonFinite") and not against:
        series = {"non-finite": series["non-finite"], **series}
    return Overlay(
        printable(run["runtime"]),
        {name: each for name, each in series.items() if each.values},
        is_run=True,
        readings=readings,
        hints={name: _hint(tensor) for name, tensor in run["tensors"].items()},
        marks=list(wording.findings(run)),
        summary=[printable(line) for line in _summary(run)],
        unmatched=list(dict.fromkeys(unmatched)),
    )


def _magnitude(tensor: TensorJson) -> float | None:
    """Of floats only, since an index or a size is large without being any danger."""
    ends = [abs(end) for end in (tensor["min"], tensor["max"]) if end is not None and end > _MASKING]
    is_number = "float" in tensor["dtype"] or tensor["dtype"] in ("int8", "uint8", "int16")
    return max(ends) if ends and is_number else None


def _hint(tensor: TensorJson) -> str:
    return " · ".join(filter(None, [wording.type_text(tensor), wording.statistics_text(tensor)]))


def _summary(run: RunJson) -> Iterator[str]:
    seconds = run.get("seconds")
    yield counted(len(run["tensors"]), "tensor") + (f", {seconds_text(seconds)}" if seconds else "")
    for title, are_given in (("Given", True), ("Made up", False)):
        inputs = [(name, each) for name, each in run.get("inputs", {}).items() if each["given"] == are_given]
        if inputs:
            shapes = [f"{name} {format_shape(tuple(each['shape']))}" for name, each in inputs]
            yield f"{title}: {first_few(shapes, _LISTED_INPUTS)}"
    if against := run.get("against"):
        yield f"Against {against['path']}: {counted(len(against['tensors']), 'tensor')} compared"
    yield from run.get("notes", ())
