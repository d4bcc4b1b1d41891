"""A survey of weights in words, the same for a terminal and for the preview."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from graphdot.analysis.costs.units import format_bytes
from graphdot.analysis.tensors.survey import Surveyed
from graphdot.text.wording import counted, printable


class Cells(TypedDict):
    name: str
    type: str
    size: str
    min: str
    max: str
    zeros: str
    notes: str


def cells(each: Surveyed) -> Cells:
    stored, found = each.stored, each.statistics
    return {
        "name": printable(stored.name),
        "type": printable(stored.tensor.describe_type()),
        "size": format_bytes(stored.bytes),
        "min": format_number(found.min) if found else "",
        "max": format_number(found.max) if found else "",
        "zeros": _share(found.zeros, found.count) if found and found.count else "",
        "notes": printable("; ".join(notes(each))),
    }


def notes(each: Surveyed) -> list[str]:
    """The gravest first."""
    overflows = _overflows(each)
    candidates = [
        each.fault,
        each.unreadable and f"not read: {each.unreadable}",
        overflows and f"{counted(overflows, 'value')} too large for float16",
        each.is_mask and "infinite, as a mask or bound",
        each.unused and "unused",
        each.duplicate_of and f"same as {each.duplicate_of.name}",
    ]
    return [note for note in candidates if isinstance(note, str) and note]


def is_alarming(each: Surveyed) -> bool:
    """Whether a short list must have it, however small it is."""
    return bool(each.fault or _overflows(each) or each.unused)


def summary(surveyed: Sequence[Surveyed]) -> list[str]:
    """The total, and then each kind of finding that there is."""

    def those(test: Callable[[Surveyed], object]) -> list[Surveyed]:
        return list(filter(test, surveyed))

    lines = [f"{counted(len(surveyed), 'weight')}, {_size(surveyed)}"]
    if bad := those(lambda each: each.fault):
        lines.append(f"{len(bad):,} with NaN or infinity")
    if large := those(_overflows):
        lines.append(f"{len(large):,} with values too large for float16")
    if unused := those(lambda each: each.unused):
        lines.append(f"{len(unused):,} unused ({_size(unused)})")
    if duplicates := those(lambda each: each.duplicate_of):
        lines.append(f"{counted(len(duplicates), 'duplicate')} ({_size(duplicates)})")
    if unread := those(lambda each: each.unreadable):
        lines.append(f"{len(unread):,} not read")
    return lines


def format_number(number: float | None) -> str:
    if number is None:
        return ""
    return str(number) if isinstance(number, int) else f"{number:.4g}"


def _overflows(each: Surveyed) -> int:
    return each.statistics.float16_overflows if each.statistics else 0


def _size(surveyed: Sequence[Surveyed]) -> str:
    """Tensors that share their bytes in the file count once."""
    places = {_place(each): each.stored.bytes or 0 for each in surveyed}
    return format_bytes(sum(places.values()))


def _place(each: Surveyed) -> object:
    payload = each.stored.tensor.payload
    # In a text, a payload's offset counts from its own member.
    return payload if payload and (payload.location or not each.stored.graph.model.text) else each


def _share(part: int, whole: int) -> str:
    """Only none is 0%, and only all is 100%."""
    text = f"{part / whole:.0%}"
    if part in (0, whole):
        return text
    return {"0%": "<1%", "100%": ">99%"}.get(text, text)
