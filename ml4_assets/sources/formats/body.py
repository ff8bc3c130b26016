"""The rows below a header, without the notes, totals and repeated headers among them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from ml4_assets.columns.cells import is_placeholder
from ml4_assets.columns.names import column_names
from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import BLOCK_CELLS, Block, Dialect, Record
from ml4_assets.sources.formats.header import is_value, span

_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|totaal|total général):?", re.IGNORECASE
)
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
    """Leave out empty rows, the notes after them, repeated headers and a last row of totals."""
    # Each block is held back until the next has rows, since only the last can end in totals.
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
        yield held.without(_totals(held))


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


def _totals(block: Block) -> range:
    """Find a last row of totals, with any averages or the like below it."""
    n_rows = len(block.lines)
    for row in range(n_rows - 1, 1, -1):
        label = _summary_label(block, row)
        if _TOTAL.fullmatch(label):
            rows = range(row, n_rows)
            places = (block.dialect.place(block.lines[at]) for at in rows)
            block.dialect.left_out += [f"totals in {place}" for place in places]
            return rows
        if not _STATISTIC.fullmatch(label):
            break
    return range(0)


def _summary_label(block: Block, row: int) -> str:
    """Return the word that a row of numbers starts with, unless another row has it too."""
    cells = block.cells(row)
    words = [at for at, cell in enumerate(cells) if not (is_value(cell) or is_placeholder(cell))]
    if len(words) != 1 or any(cells[: words[0]]):
        return ""
    label = cells[words[0]]
    return label if pc.sum(pc.equal(block.table.column(words[0]), label)).as_py() == 1 else ""
