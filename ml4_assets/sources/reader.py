"""The way in: read a source whole, or a batch at a time."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Literal

import pandas as pd
import pyarrow as pa

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import Block
from ml4_assets.sources.kinds import Declared
from ml4_assets.sources.opening import Readable, as_source
from ml4_assets.sources.spelling import ISO
from ml4_assets.sources.stacking import aligned_blocks
from ml4_assets.sources.typed_table import TypedTable

_BATCH_ROWS = 100_000
_BATCH_BYTES = 1 << 26


class ReadWarning(UserWarning):
    """Some lines of a file were left out, or some cells could not be read."""


def read_table(
    source: Readable,
    cfg: Ml4Config | None = None,
    *,
    date_formats: Mapping[str, str] | None = None,
    decimal_marks: Mapping[str, Literal[".", ","]] | None = None,
    **settings: str | int,
) -> pd.DataFrame:
    """Read files, a database's table or a frame as one table of numbers, dates and strings.

    Parameters
    ----------
    source : path, str or frame
        A file, a folder, a glob, or ``env:VARIABLE`` for the variable that holds a database's URL.
    cfg : Ml4Config, optional
        Read as it declares. A column with cells that cannot be read then stays text, for the
        checks to count. Otherwise they are missing. Either way a ``ReadWarning`` reports them.
    date_formats, decimal_marks : mapping, optional
        As in ``cfg.data``.
    **settings
        Those of ``cfg.source``, such as ``table``, ``query``, ``sheet`` and ``header_line``.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> read_table(pd.DataFrame({"price": ["1.234,5"], "day": ["31/01/2024"]}))
        price        day
    0  1234.5 2024-01-31
    """
    base = cfg or Ml4Config()
    spellings: dict[str, object] = {
        "date_formats": {**base.data.date_formats, **(date_formats or {})},
        "decimal_marks": {**base.data.decimal_marks, **(decimal_marks or {})},
    }
    reading = read(source, base.updated(source=dict(settings), data=spellings))
    _warn(reading.left_out() + reading.unreadable())
    # Arrow would keep the memory of the text, while NumPy asks for as much again.
    pa.default_memory_pool().release_unused()
    return reading.frame(keep_unreadable=cfg is not None)


def read(source: Readable, cfg: Ml4Config, columns: Collection[str] | None = None) -> TypedTable:
    """Read a table together with how it was read, and where each row came from.

    With ``columns``, only those of them that the table has are read.
    """
    declared = Declared(cfg, columns)
    return TypedTable(aligned_blocks(as_source(source, cfg.source), declared), declared)


def read_batches(
    source: Readable, cfg: Ml4Config, columns: Collection[str] | None = None
) -> Iterator[pd.DataFrame]:
    """Read a table of any size a batch at a time, to score it.

    So that every batch has the same types, declared numbers are floats, and text that the config
    does not declare stays text. A cell that cannot be read is missing and is reported; more of
    them in a column than ``checks.max_unreadable_share`` is an error.
    """
    declared, start = Declared(cfg, columns), 0
    assumed: dict[tuple[str, str], str | None] = {}
    unreadable: list[str] = []
    dialects = {}
    for blocks in _batches(aligned_blocks(as_source(source, cfg.source), declared)):
        reading = TypedTable(blocks, declared, only_declared=True)
        origin = blocks[0].dialect.origin
        dialect = dialects[origin] = blocks[0].dialect
        for name, typed in reading.columns.items():
            earlier = assumed.get((origin, name), typed.spelling)
            if typed.spelling not in (None, ISO, earlier):
                raise InputError(
                    f"Column {name!r} of {dialect.name!r} was read as {earlier!r} until later rows "
                    f"showed it to be {typed.spelling!r}. Save it as the training data was."
                )
            if typed.assumed:
                assumed[origin, name] = typed.spelling
            # The share is of the rows so far, as the last batch may be tiny.
            if len(typed.lost) > cfg.checks.max_unreadable_share * (start + reading.n_rows):
                raise InputError(
                    f"{reading.unreadable([name])[0]} Correct or empty such cells, or raise "
                    "checks.max_unreadable_share to score them as missing."
                )
        unreadable += reading.unreadable()
        frame = reading.frame()
        frame.index += start
        start += len(frame)
        yield frame
    _warn([note for dialect in dialects.values() for note in dialect.notes()] + unreadable[:20])


def _batches(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    for _, of_file in groupby(blocks, key=lambda block: block.dialect.origin):
        batch: list[Block] = []
        for block in of_file:
            batch.append(block)
            rows, size = sum(len(b.lines) for b in batch), sum(b.table.nbytes for b in batch)
            if rows >= _BATCH_ROWS or size >= _BATCH_BYTES:
                yield batch
                batch = []
        if batch:
            yield batch


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, ReadWarning, stacklevel=3)
