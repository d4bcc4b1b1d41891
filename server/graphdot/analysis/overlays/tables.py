"""Reads a table of names and numbers, as a spreadsheet saves it."""

import csv
import io
import math
import re
from collections.abc import Collection

from graphdot.text.wording import quoted

# Each column of numbers by its heading, as a name and a number for each row.
Columns = dict[str, list[tuple[str, float]]]

_DELIMITERS = ("\t", ";", ",")
_DELIMITER_LINE = re.compile(r"sep=(.)\r?\n")
# Spaces and apostrophes group digits in some languages.
_DECORATION = re.compile(r"[\s'’%]")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+", re.ASCII)
_MISSING = frozenset(("", "-", "nan", "n/a", "#n/a", "na", "null", "none"))


def read_table(text: str, known: Collection[str]) -> Columns:
    """`known` are the model's names, which tell the column of names. Raises `ValueError`, saying why."""
    rows, delimiter = _rows(text)
    width = max(map(len, rows), default=0)
    if width < 2:
        raise ValueError("it is neither JSON nor a table with a column of names and one of numbers")
    rows = [row + [""] * (width - len(row)) for row in rows]
    names = max(
        range(width), key=lambda at: (sum(row[at] in known for row in rows), not _is_number(rows[-1][at]))
    )
    others = [at for at in range(width) if at != names]
    first = rows[0]
    has_headings = first[names] not in known and not any(_is_number(first[at]) for at in others)
    body = [row for row in rows[has_headings:] if row[names]]
    numeric = [at for at in others if any(_is_number(row[at]) for row in body)]
    # A column without a heading that comes before the names only numbers the rows.
    numeric = [at for at in numeric if at > names or not has_headings or first[at]]
    faults = [
        (at, row)
        for at in numeric
        for row in body
        if not _is_number(row[at]) and row[at].lower() not in _MISSING
    ]
    numeric = [at for at in numeric if at not in {column for column, _ in faults}]
    if not numeric:
        wrong = (
            f": {quoted(faults[0][1][faults[0][0]])} for {quoted(faults[0][1][names])} is none"
            if faults
            else ""
        )
        raise ValueError(f"it has no column of numbers{wrong}")
    mark = _decimal_mark([_plain(row[at]) for row in body for at in numeric], delimiter)
    columns: Columns = {}
    for at in numeric:
        heading = first[at] if has_headings and first[at] and first[at] not in columns else f"column {at + 1}"
        heading = "value" if len(numeric) == 1 and not has_headings else heading
        columns[heading] = [(row[names], _number(row[at], mark)) for row in body if _is_number(row[at])]
    return columns


def _rows(text: str) -> tuple[list[list[str]], str]:
    stated = _DELIMITER_LINE.match(text)
    rows: list[list[str]] = []
    for delimiter in [stated[1]] if stated else _DELIMITERS:
        lines = io.StringIO(text[stated.end() if stated else 0 :], newline="")
        try:
            read = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"it is no table ({error})") from None
        rows = [[cell.strip() for cell in row] for row in read if any(map(str.strip, row))]
        # The names of TensorFlow Lite's tensors have semicolons in them.
        if sum(any(map(_is_number, row)) and len(row) > 1 for row in rows) * 2 >= max(len(rows) - 1, 1):
            break
    return rows, delimiter


def _decimal_mark(cells: list[str], delimiter: str) -> str:
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if len(set(marks)) == 2 or (len(marks) == 1 and not _THOUSANDS.fullmatch(cell)):
            return str(marks[-1])
        if len(marks) > 1:
            return "." if marks[0] == "," else ","
    with_comma = next((cell for cell in cells if "," in cell), None)
    if with_comma and delimiter == "\t":
        raise ValueError(
            f"{quoted(with_comma)} may be thousands or a fraction; save it without grouping digits"
        )
    # Spreadsheets part cells with semicolons where the comma is the decimal mark.
    return "," if with_comma and delimiter == ";" else "."


def _plain(cell: str) -> str:
    return _DECORATION.sub("", cell).replace("−", "-")


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_plain(cell)) is not None


def _number(cell: str, mark: str) -> float:
    whole, _, fraction = _plain(cell).partition(mark)
    is_grouped = _THOUSANDS.fullmatch(whole) is not None
    try:
        number = float(
            f"{re.sub('[.,]', '', whole) if is_grouped else whole}{'.' * bool(fraction)}{fraction}"
        )
    except ValueError:
        raise ValueError(
            f"{quoted(cell)} is no number, where others have the decimal mark {mark!r}"
        ) from None
    if not math.isfinite(number):
        raise ValueError(f"{quoted(cell)} is too large a number")
    return number
