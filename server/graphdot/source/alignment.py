"""Finds a model's recorded lines in a file as it is now. A line that could be either of two is not placed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphdot.source.python_text import Function, PythonText, comparable
from graphdot.source.records import RecordedFile, RecordedLine

# Unrelated files share a line such as `x = self.relu(x)`. With fewer than this part, it is another file.
_LEAST_SHARE = 1 / 3

# For a line's number at the export, its number now.
Places = dict[int, int]


class Alignment(NamedTuple):
    places: Mapping[int, int]
    # False where the model records no text, so that `places` only says that each line could be the one.
    is_compared: bool = True


class _Match(NamedTuple):
    function: Function
    places: Places


def align(recorded: RecordedFile, text: PythonText) -> Alignment:
    lines = list(recorded.lines.values())
    if all(_is_in_place(line, text) for line in lines):
        return Alignment({number: number for number in recorded.lines}, any(x.frame.text for x in lines))
    places: Places = {}
    taken: set[Function] = set()
    # What is certain comes first, since it decides between the look-alikes of the rest.
    pending = [(body, _matches(body, text)) for body in recorded.functions]
    for uses_neighbours in (False, True):
        undecided = []
        for body, matches in pending:
            free = [match for match in matches if match.function not in taken]
            found = _beside(body, free, places) if uses_neighbours else _certain(body, free, text)
            if found:
                places |= found.places
                taken |= {found.function} if _is_named(body[0]) else set()
            else:
                undecided.append((body, matches))
        pending = undecided
    return Alignment(places if len(places) >= _LEAST_SHARE * len(lines) else {})


def _is_in_place(recorded: RecordedLine, text: PythonText) -> bool:
    frame, line = recorded.frame, text.line(recorded.frame.line)
    if not (line and line.code) or (_is_named(recorded) and line.function.name != frame.function):
        return False
    return not frame.text or line.code == comparable(frame.text)


def _is_named(line: RecordedLine) -> bool:
    """A lambda or a comprehension has a frame of its own, within whichever function."""
    return line.frame.function.isidentifier()


def _matches(body: Sequence[RecordedLine], text: PythonText) -> list[_Match]:
    """The functions that hold the most of its lines."""
    functions = [f for f in text.functions if f.name == body[0].frame.function or not _is_named(body[0])]
    own = [function for function in functions if _is_method_of(function, body)]
    matches = [_Match(function, _places_in(function, body, text)) for function in own or functions]
    most = max((len(match.places) for match in matches), default=0)
    return [match for match in matches if most and len(match.places) == most]


def _is_method_of(function: Function, body: Sequence[RecordedLine]) -> bool:
    return bool(function.owner) and {function.owner} == set().union(*(line.classes for line in body))


def _certain(body: Sequence[RecordedLine], matches: Sequence[_Match], text: PythonText) -> _Match | None:
    if len(matches) != 1:
        return None
    (match,) = matches
    is_only = sum(function.name == match.function.name for function in text.functions) == 1
    has_most = len(match.places) > max(1, len(body) / 2)
    return match if is_only or has_most or _is_method_of(match.function, body) else None


def _beside(body: Sequence[RecordedLine], matches: Sequence[_Match], placed: Places) -> _Match | None:
    """The one that has moved as far as a neighbour has, or as the file's start."""
    before = max((old for old in placed if old < body[0].frame.line), default=0)
    after = min((old for old in placed if old > body[-1].frame.line), default=before)
    shifts = {placed.get(old, 0) - old for old in (before, after)}
    kept = [match for match in matches if any(new - old in shifts for old, new in match.places.items())]
    return kept[0] if len(kept) == 1 else None


def _places_in(function: Function, body: Sequence[RecordedLine], text: PythonText) -> Places:
    then: dict[str, list[int]] = {}
    for line in body:
        then.setdefault(comparable(line.frame.text), []).append(line.frame.line)
    now: dict[str, list[int]] = {code: [] for code in then if code}
    for number in function.lines:
        now.get(text.lines[number - 1].code, []).append(number)
    anchors = {then[code][0]: new[0] for code, new in now.items() if len(new) == len(then[code]) == 1}
    places = dict(anchors)
    for code, new in now.items():
        if then[code][0] not in anchors:
            places |= _repeats(then[code], new, anchors)
    return places


def _repeats(old: Sequence[int], new: Sequence[int], anchors: Places) -> Places:
    """Lines with the same text are told apart by the unique lines around them."""
    if len(old) == len(new) and len({b - a for a, b in zip(old, new, strict=True)}) == 1:
        return dict(zip(old, new, strict=True))
    places = {}
    for number in old:
        before = max((at for at in anchors if at < number), default=None)
        after = min((at for at in anchors if at > number), default=None)
        rivals = [at for at in old if _is_between(at, before, after)]
        found = [at for at in new if _is_between(at, anchors.get(before or 0), anchors.get(after or 0))]
        shifts = {anchors[at] - at for at in (before, after) if at}
        if len(rivals) == len(found):
            places[number] = found[rivals.index(number)]
        elif before and after and len(shifts) == 1 and number + min(shifts) in found:
            places[number] = number + min(shifts)
    return places


def _is_between(number: int, before: int | None, after: int | None) -> bool:
    return (before is None or before < number) and (after is None or number < after)
