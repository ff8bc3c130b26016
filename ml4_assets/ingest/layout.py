"""Find the table among the titles, notes and totals of a sheet or a text file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from ml4_assets.config.source import SourceConfig
from ml4_assets.errors import InputError
from ml4_assets.ingest.blocks import BLOCK_CELLS, Block, Dialect, Record
from ml4_assets.ingest.cells import is_placeholder, number

HEAD_LINES = 100
"""How far down a file the header is looked for."""

_VALUE = re.compile(r"[-+($€£ ]*[.,]?\d[-\d.,:/ TZeE+%)$€£]*")
_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|totaal|total général):?", re.IGNORECASE
)
_NOTE = re.compile(r"\W+|.*[^\W\d]{2}.*\s.*|.*\s.*[^\W\d]{2}.*", re.DOTALL)


@dataclass(frozen=True)
class Header:
    names: list[str]
    data_line: int


def name_key(name: str) -> str:
    """Reduce a column name to what re-saving leaves alone."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name).casefold().strip())


def column_names(cells: Sequence[str]) -> list[str]:
    """Trim names, and number those that are empty or repeated."""
    given = [unicodedata.normalize("NFC", cell).strip().strip("\ufeff") for cell in cells]
    taken, seen, names = set(given), Counter[str](), []
    for position, name in enumerate(given, start=1):
        seen[name] += 1
        if not name or seen[name] > 1:
            name = f"{name}_{seen[name]}" if name else f"column_{position}"
            while name in taken:
                name += "_"
            taken.add(name)
        names.append(name)
    return names


def span(cells: Sequence[str]) -> int:
    """Count the cells up to the last that holds something."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def matches(cells: Sequence[str], declared: Collection[str]) -> int:
    """Count the declared names among the cells of a row."""
    return len({*map(name_key, cells)} & {*map(name_key, declared)}) if declared else 0


def find_header(
    head: list[Record], dialect: Dialect, source: SourceConfig, declared: Collection[str]
) -> Header:
    """Pick the header among the first rows, or raise if it is in doubt."""
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in head if span(cells)]
    if source.header_line:
        rows = [row for row in rows if row[0] >= source.header_line]
    if not rows:
        below = " from source.header_line on" if source.header_line else ""
        raise InputError(f"{dialect.path.name!r} is empty{below}. Export it again, or remove it.")
    at = 0 if source.header_line else _header_at(rows, declared)
    line, header = rows[at]
    dialect.header_line = line
    body = [row for row in rows[at + 1 :] if row[0] >= (source.data_line or 0)]
    if not source.header_line and not matches(header, declared) and _holds_data(header):
        raise InputError(
            f"The table has no header: {dialect.place(line)} holds values, not names. Add a "
            "line of column names, or set source.header_line to the line that has them."
        )
    if at and not matches(header, declared) and _leans_on(rows[at - 1], rows[at]):
        raise InputError(
            f"The header takes several lines: the names in {dialect.place(line)} repeat under "
            "those above. Give each column one name, or set source.header_line to the line of "
            "names and source.data_line to the first line of data."
        )
    if not source.data_line and _holds_headings(
        [c for _, c in body], matches(header, declared) > 1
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
    return 1 + sum(cell.count("\n") for cell in cells)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def _header_at(rows: list[Record], declared: Collection[str]) -> int:
    """Pass over titles, export details and the names of groups of columns."""
    named = [matches(cells, declared) for _, cells in rows]
    if max(named) > 1:
        return named.index(max(named))
    widest = max(_filled(cells) for _, cells in rows)
    wide = [at for at, (_, cells) in enumerate(rows) if 2 * _filled(cells) > widest]
    first = wide[0]
    if first and not matches(rows[first][1], declared) and any(named[:first]):
        first = named.index(1)
    for at in wide:
        line, cells = rows[at]
        if _filled(cells) <= _filled(rows[first][1]):
            continue
        # A fuller row is the header if it is all words, and is set apart or stands over values.
        wordy = not any(_is_value(c) or is_placeholder(c) for c in cells if c)
        apart = line > rows[at - 1][0] + _height(rows[at - 1][1]) or any(
            _is_value(cell) for _, below in rows[at + 1 :] for cell in below
        )
        tops = not any(_is_value(c) for _, above in rows[first + 1 : at] for c in above[2:])
        # An index has no name, and leaves the first cell of a header empty.
        above = rows[first][1]
        if not above[0] and len({*above[1:]} - {""}) == _filled(cells) - 1:
            break
        ended = span(rows[first][1]) < span(cells)
        return at if wordy and apart and tops and (at == first + 1 or ended) else first
    return first


def _leans_on(above: Record, header: Record) -> bool:
    names = [cell for cell in header[1] if cell]
    return above[0] + 1 == header[0] and _filled(above[1]) > 1 and len({*names}) < len(names)


def _holds_data(header: Sequence[str]) -> bool:
    """Numbers that rise from left to right are names: years, wavelengths or positions."""
    values = [cell for cell in header if _is_value(cell)]
    if 2 * len(values) < _filled(header):
        return False
    numbers = [number(cell) for cell in values]
    if np.isnan(numbers).all():
        return len(values) == 1
    return len(values) == 1 or not all(a < b for a, b in pairwise(numbers))


def _holds_headings(body: list[list[str]], header_is_known: bool) -> bool:
    """Tell whether the first row under the header is units or more names."""
    if len(body) < 3 or any(map(_is_value, body[0])):
        return False
    below = [cells for cells in body[1:] if any(map(_is_value, cells))]
    over_numbers = elsewhere = 0
    for at, cell in enumerate(body[0]):
        if is_placeholder(cell):
            continue
        column = [row[at] for row in below if at < len(row) and not is_placeholder(row[at])]
        numeric = len(column) > 1 and all(map(_is_value, column))
        if numeric and not re.search(r"\d[\d.,]|^\d|\s\d$", cell):
            over_numbers += 1
        else:
            elsewhere += 1
    names = not header_is_known and len(below) >= 10 and not any(map(is_placeholder, body[0]))
    return over_numbers > (0 if names else elsewhere) and len(body[0]) > 1


def in_blocks(records: Iterable[Record], names: list[str], dialect: Dialect) -> Iterator[Block]:
    """Gather rows into blocks, refusing one that has more cells than there are columns."""
    rows: list[Record] = []
    for line, cells in records:
        if len(cells) > len(names) and span(cells) > len(names):
            raise InputError(
                f"There are {span(cells)} cells in {dialect.place(line)}, and {len(names)} "
                "columns in the header. Put quotes round a cell that holds the separator, name "
                "every column, or set source.header_line or source.separator."
            )
        if len(cells) == 1 and len(names) > 1 and _NOTE.fullmatch(cells[0].strip()):
            dialect.left_out.append(f"a note in {dialect.place(line)}")
            continue
        rows.append((line, cells))
        if len(rows) * min(len(names), 2000) >= BLOCK_CELLS:
            yield Block.of_records(dialect, names, rows)
            rows = []
    yield Block.of_records(dialect, names, rows)


def only_rows(blocks: Iterable[Block]) -> Iterator[Block]:
    """Leave out empty rows, the notes after them, repeated headers and a last row of totals."""
    held: Block | None = None
    last_line = 0
    for block in blocks:
        block = block.without(_not_rows(block, last_line))
        if len(block.lines):
            last_line = int(block.lines[-1])
            if held is not None and len(held.lines):
                yield held
        if held is None or len(block.lines):
            held = block
    if held is not None:
        yield held.without([-1] if _ends_in_totals(held) else [])


def _not_rows(block: Block, last_line: int) -> list[int]:
    table, dialect = block.table, block.dialect
    rows: list[int] = []
    if sum(column.null_count == 0 for column in table.columns) < 2:
        filled = sum(column.is_valid().to_numpy().astype(np.int32) for column in table.columns)
        empty = np.asarray(filled == 0)
        lone = (filled == 1) & table.column(0).is_valid().to_numpy() & (table.num_columns > 2)
        for row in np.flatnonzero(lone).tolist():
            apart = empty[row - 1] if row else 0 < last_line < block.lines[0] - 1
            if apart and _NOTE.fullmatch(table.column(0)[row].as_py()):
                dialect.left_out.append(f"a note in {dialect.place(block.lines[row])}")
                empty[row] = True
        rows = np.flatnonzero(empty).tolist()
    if table.num_columns > 1:
        same = pc.equal(table.column(1), table.column_names[1])
        for row in pc.indices_nonzero(same.combine_chunks()).to_pylist():
            if column_names(block.cells(row)) == table.column_names:
                dialect.left_out.append(f"the header again in {dialect.place(block.lines[row])}")
                rows.append(row)
    return rows


def _ends_in_totals(block: Block) -> bool:
    if len(block.lines) < 3:
        return False
    cells = block.cells(-1)
    words = [at for at, cell in enumerate(cells) if not (_is_value(cell) or is_placeholder(cell))]
    if len(words) != 1 or not _TOTAL.fullmatch(cells[words[0]]) or any(cells[: words[0]]):
        return False
    if pc.sum(pc.equal(block.table.column(words[0]), cells[words[0]])).as_py() > 1:
        return False
    block.dialect.left_out.append(f"totals in {block.dialect.place(block.lines[-1])}")
    return True
