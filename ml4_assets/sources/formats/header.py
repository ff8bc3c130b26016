"""Find the header among the titles and notes at the top of a sheet or a text file."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ml4_assets.columns.cells import is_placeholder, number
from ml4_assets.columns.names import column_names, name_key
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import Dialect, Record

_HEAD_LINES = 100
# What a number, a date or a time looks like, and a column name does not.
_VALUE = re.compile(r"[-+($€£ ]*[.,]?\d[-\d.,:/ TZeE+%)$€£]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
# A label before its value, a date, or three words or more.
_PROSE = re.compile(r":$|: |\d{4}|\w \S+ \w")
_NOTE_LINES = 5


@dataclass(frozen=True)
class Header:
    names: list[str]
    data_line: int


def head_size(source: Location) -> int:
    """Return how many lines from the top are searched for the header."""
    return _HEAD_LINES + (source.data_line or source.header_line or 0)


def span(cells: Sequence[str]) -> int:
    """Count the cells up to the last that holds something."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def count_declared(cells: Sequence[str], declared: Collection[str]) -> int:
    """Count the declared names among the cells of a row."""
    return len({*map(name_key, cells)} & {*map(name_key, declared)}) if declared else 0


def find_header(
    head: list[Record], dialect: Dialect, source: Location, declared: Collection[str]
) -> Header:
    """Pick the header among the first rows, or raise if it is in doubt."""
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in head if span(cells)]
    if source.header_line:
        rows = [row for row in rows if row[0] >= source.header_line]
    if not rows:
        below = " from source.header_line on" if source.header_line else ""
        raise InputError(f"{dialect.name!r} is empty{below}. Export it again, or remove it.")
    at = 0 if source.header_line else _header_at(rows, declared)
    if not source.header_line and not count_declared(rows[at][1], declared):
        at = at - 1 if _is_first_row(rows, at) else _past_notes(rows, at, dialect, declared)
    line, header = rows[at]
    dialect.header_line = line
    body = [row for row in rows[at + 1 :] if row[0] >= (source.data_line or 0)]
    if not source.header_line and not count_declared(header, declared) and _holds_data(header):
        raise InputError(
            f"The table has no header: {dialect.place(line)} holds values, not names. Add a "
            "line of column names, or set source.header_line to the line that has them."
        )
    if at and not count_declared(header, declared) and _leans_on(rows[at - 1], rows[at]):
        raise InputError(
            f"The header takes several lines: the names in {dialect.place(line)} repeat under "
            "those above. Give each column one name, or set source.header_line to the line of "
            "names and source.data_line to the first line of data."
        )
    if not source.data_line and _holds_headings(
        [c for _, c in body], count_declared(header, declared) > 1
    ):
        raise InputError(
            f"The header seems to go on in {dialect.place(body[0][0])}, which has words where "
            "the rows below have numbers. Set source.header_line to the line of names and "
            "source.data_line to the first line of data."
        )
    # Rows may run past the last name only where the header has separators to say so.
    width = min(len(header), max(span(cells) for _, cells in [rows[at], *body]))
    dialect.check_width(width)
    following = next((start for start, _ in head if start > line), line + _height(header))
    if len(body) > 1 and not source.data_line and not "".join(body[0][1]).strip("-="):
        dialect.left_out.append(f"dashes in {dialect.place(body[0][0])}")
        following = body[0][0] + 1
    return Header(column_names(header[:width]), max(following, source.data_line or 0))


def _height(cells: Sequence[str]) -> int:
    """Count the lines that a row takes in its file."""
    return 1 + sum(cell.count("\n") for cell in cells)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def _header_at(rows: list[Record], declared: Collection[str]) -> int:
    """Pass over titles, export details and the names of groups of columns."""
    named = [count_declared(cells, declared) for _, cells in rows]
    if max(named) > 1:
        return named.index(max(named))
    widest = max(_filled(cells) for _, cells in rows)
    wide = [at for at, (_, cells) in enumerate(rows) if 2 * _filled(cells) > widest]
    first = wide[0]
    if first and not count_declared(rows[first][1], declared) and any(named[:first]):
        first = named.index(1)
    for at in wide:
        cells = rows[at][1]
        if _filled(cells) <= _filled(rows[first][1]):
            continue
        # A fuller row is the header if it is all words, and is set apart or stands over values.
        wordy = not any(is_value(c) or is_placeholder(c) for c in cells if c)
        apart = _is_apart(rows, at) or any(
            is_value(cell) for _, below in rows[at + 1 :] for cell in below
        )
        tops = not any(is_value(c) for _, above in rows[first + 1 : at] for c in above[2:])
        # An index has no name, and leaves the first cell of a header empty.
        above = rows[first][1]
        if not above[0] and len({*above[1:]} - {""}) == _filled(cells) - 1:
            break
        ended = span(rows[first][1]) < span(cells)
        return at if wordy and apart and tops and (at == first + 1 or ended) else first
    return first


def _is_first_row(rows: list[Record], at: int) -> bool:
    """Tell whether a supposed header is data, under a header that leaves many columns unnamed."""
    cells, above = rows[at][1], rows[at - 1][1]
    values = [cell for cell in cells if is_value(cell)]
    if not at or _is_apart(rows, at) or any(map(is_value, above)):
        return False
    if values and all(map(_YEAR.fullmatch, values)):  # which name columns
        return False
    alike, unlike = _likeness(cells, [row for _, row in rows[at + 1 :]])
    is_title = _filled(above) == 1 and values
    return alike >= unlike and (span(above) >= span(cells) or bool(alike and not is_title))


def _past_notes(rows: list[Record], at: int, dialect: Dialect, declared: Collection[str]) -> int:
    """Go on to the next full row, if it stands out from the rest and the row at ``at`` is prose."""
    table = [cells for _, cells in rows]
    widest = max(map(_filled, table[at + 1 :]), default=0)
    later = next((n for n in range(at + 1, len(rows)) if _filled(table[n]) == widest), at)
    alike, unlike = _likeness(table[later], table[later + 1 :])
    if alike or not unlike or later > at + _NOTE_LINES or any(map(is_value, table[later])):
        return at
    prose = any(_PROSE.search(cell) for notes in table[at:later] for cell in notes)
    commented = all(notes[0].startswith("# ") for notes in table[at:later])
    if commented or count_declared(table[later], declared) or (prose and _is_apart(rows, later)):
        return later
    if prose:
        raise InputError(
            f"Either {dialect.place(rows[at][0])} is a note, or {dialect.place(rows[later][0])} "
            "is unlike the rows below it. Set source.header_line to the line of names and, if "
            "need be, source.data_line to the first line of data."
        )
    return at


def _is_apart(rows: list[Record], at: int) -> bool:
    return rows[at][0] > rows[at - 1][0] + _height(rows[at - 1][1])


def _likeness(cells: Sequence[str], below: list[list[str]]) -> tuple[int, int]:
    """Count the cells that are like those under them, and the cells that stand out."""
    alike = unlike = 0
    for at, cell in enumerate(cells):
        column = [row[at] for row in below if row != cells and at < len(row) and row[at]]
        if not cell or len(column) < 2:
            continue
        values = 2 * sum(map(is_value, column)) > len(column)
        if cell in column or (values and (is_value(cell) or is_placeholder(cell))):
            alike += 1
        elif values or 3 * len({*column}) <= len(column):
            unlike += 1
    return alike, unlike


def _leans_on(above: Record, header: Record) -> bool:
    """Tell whether a header repeats names, which only the line above it tells apart."""
    names = [cell for cell in header[1] if cell]
    return above[0] + 1 == header[0] and _filled(above[1]) > 1 and len({*names}) < len(names)


def _holds_data(header: Sequence[str]) -> bool:
    """Tell whether a supposed header is a row of values.

    Numbers that rise from left to right are names: years, wavelengths or positions.
    """
    values = [cell for cell in header if is_value(cell)]
    if 2 * len(values) < _filled(header):
        return False
    numbers = [number(cell) for cell in values]
    if np.isnan(numbers).all():
        return len(values) == 1
    return len(values) == 1 or not all(a < b for a, b in pairwise(numbers))


def _holds_headings(body: list[list[str]], header_is_known: bool) -> bool:
    """Tell whether the first row under the header is units or more names."""
    if len(body) < 3 or any(map(is_value, body[0])):
        return False
    below = [cells for cells in body[1:] if any(map(is_value, cells))]
    over_numbers = elsewhere = 0
    for at, cell in enumerate(body[0]):
        if is_placeholder(cell):
            continue
        column = [row[at] for row in below if at < len(row) and not is_placeholder(row[at])]
        numeric = len(column) > 1 and all(map(is_value, column))
        if numeric and not re.search(r"\d[\d.,]|^\d|\s\d$", cell):
            over_numbers += 1
        else:
            elsewhere += 1
    names = not header_is_known and len(below) >= 10 and not any(map(is_placeholder, body[0]))
    return over_numbers > (0 if names else elsewhere) and len(body[0]) > 1
