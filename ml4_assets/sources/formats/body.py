"""The rows below a header, without the notes, totals and repeated headers among them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.columns.cells import is_placeholder
from ml4_assets.columns.names import column_names
from ml4_assets.columns.values import to_numbers
from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import BLOCK_CELLS, Block, Dialect, Record, text_bytes
from ml4_assets.sources.formats.header import is_value, span
from ml4_assets.sources.spelling import MARKS

_SUM = "totals?|sum|summe|gesamt|totale|totaal|ergebnis"
_TOTAL = re.compile(rf"(?:grand |sub)?(?:{_SUM}|total général):?", re.IGNORECASE)
_STEMS = (b"tota", b"sum", b"gesamt", b"ergebnis")
_SUBTOTAL = rf"(?i)(?:\b|sub|zwischen|gesamt)(?:{_SUM})\b"
_PLAINLY_SUBTOTAL = re.compile(r"(?:sub[- ]?total|zwischensumme):?", re.IGNORECASE)
_SMALL = 20
_STATISTIC = re.compile(r"(?:average|avg|mean|median|count|min|max):?", re.IGNORECASE)
# Only punctuation, or several words.
_NOTE = re.compile(r"\W+|.*[^\W\d]{2}.*\s.*|.*\s.*[^\W\d]{2}.*", re.DOTALL)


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
    """Leave out empty rows, the notes after them, repeated headers, subtotals and totals."""
    # Each block is held back until the next has rows, since only the last can end in totals.
    held: Block | None = None
    last_line = 0
    for block in blocks:
        block = block.without(_not_rows(block, last_line))
        if len(block.lines):
            last_line = int(block.lines[-1])
            if held is not None and len(held.lines):
                yield _without(_subtotals, held)
        if held is None or len(block.lines):
            held = block
    if held is not None:
        yield _without(_subtotals, _without(_totals, held))


def _without(find_totals: Callable[[Block], Sequence[int]], block: Block) -> Block:
    rows = find_totals(block)
    block.dialect.left_out += [f"totals in {block.dialect.place(block.lines[at])}" for at in rows]
    return block.without(rows)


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


def _subtotals(block: Block) -> list[int]:
    """Find the rows that are labelled as totals, if most of them add up the rows since the last.

    Total is also a brand, and a level in many a table. So only rows that say subtotal, and all
    leave cells empty, need not add up.
    """
    columns = block.table.columns
    first = pc.coalesce(*columns) if columns[0].null_count else columns[0]
    rows = np.array(sorted({row for cells in (first, *columns[1:2]) for row in _labelled(cells)}))
    if not len(rows):
        return []
    n_filled = np.sum([column.take(rows).is_valid() for column in columns], axis=0)
    gapped = n_filled < sum(2 * column.null_count < len(column) for column in columns)
    if gapped.any():
        rows, n_filled = rows[gapped], n_filled[gapped]
    barest = block.cells(rows[n_filled.argmin()])
    if len(_words(barest)) > 2:
        return []
    if gapped.all() and any(map(_PLAINLY_SUBTOTAL.fullmatch, barest)):
        return list(rows[n_filled == n_filled.min()])
    for column, mark in product(columns, MARKS):
        numbers = np.nan_to_num(to_numbers(column[: rows[-1] + 1], mark))
        stated, numbers[rows] = numbers[rows], 0
        sums, n_terms = np.diff(np.cumsum([numbers, numbers != 0], axis=1)[:, rows], prepend=0)
        adding = np.isclose(stated, sums, rtol=1e-3) & (n_terms > 1) & (stated != 0)
        # One small whole number, such as the third id, can be such a sum by chance.
        telling = adding & ((stated % 1 > 0) | (np.abs(stated) > _SMALL) | (adding.sum() > 1))
        if telling.any() and 2 * adding.sum() >= np.sum(n_terms > 1):
            return list(rows[n_filled <= n_filled[adding].max()])
    return []


def _labelled(column: pa.ChunkedArray) -> list[int]:
    """Find the cells with a word for a total. A look at the bytes rules out nearly all columns."""
    texts = [text for text in map(text_bytes, column.chunks) if text.max(initial=0) >= ord("A")]
    lowered = b"".join((text | 32).tobytes() for text in texts)
    if not any(stem in lowered for stem in _STEMS):
        return []
    marks = pc.match_substring_regex(column, _SUBTOTAL).combine_chunks()
    return list(pc.indices_nonzero(marks).to_pylist())


def _totals(block: Block) -> range:
    """Find a last row of totals, with any averages or the like below it."""
    n_rows = len(block.lines)
    for row in range(n_rows - 1, 1, -1):
        label = _summary_label(block, row)
        if _TOTAL.fullmatch(label):
            return range(row, n_rows)
        if not _STATISTIC.fullmatch(label):
            break
    return range(0)


def _summary_label(block: Block, row: int) -> str:
    """Return the word that a row of numbers starts with, unless another row has it too."""
    cells = block.cells(row)
    words = _words(cells)
    if len(words) != 1 or any(cells[: words[0]]):
        return ""
    label = cells[words[0]]
    return label if pc.sum(pc.equal(block.table.column(words[0]), label)).as_py() == 1 else ""


def _words(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if not (is_value(cell) or is_placeholder(cell))]
