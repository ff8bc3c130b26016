"""CSV and its relatives. Arrow reads while rows are regular, and Python's csv reads the rest."""

import csv
import re
from collections.abc import Collection, Generator, Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import (
    MAX_CELL,
    MAX_COLUMNS,
    MAX_LINE,
    Block,
    Dialect,
    Record,
    text_bytes,
)
from ml4_assets.sources.formats.body import in_blocks, only_rows
from ml4_assets.sources.formats.header import (
    Header,
    count_declared,
    find_header,
    head_size,
    span,
)
from ml4_assets.sources.formats.text import encoding_of, lines_of, open_bytes
from ml4_assets.sources.source import Wanted

# A tie goes to the first, as commas also turn up in numbers and names.
_SEPARATORS = ("\t", ";", "|", ",")
_ONE_COLUMN = "\x1f"
_BLOCK_BYTES = 1 << 21
_HEAD_CHARACTERS = 1 << 21


def read_delimited(dialect: Dialect, source: Location, wanted: Wanted) -> Iterator[Block]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    dialect.encoding = encoding_of(dialect, source.encoding)
    head, declared = _head(dialect, head_size(source)), wanted.names
    if head and (hint := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', head[0], re.IGNORECASE)):
        head[0], separator = "\n", hint[1]
    else:
        separator = _separator(head, source, declared)
    dialect.separator = None if separator == _ONE_COLUMN else separator
    dialect.check_width(max((line.count(separator) for line in head[:1]), default=0))
    # A spreadsheet that takes such a file for comma-separated pads its lines with commas.
    padded = separator != "," and sum(line.rstrip().endswith(",") for line in head) > len(head) / 2
    header = find_header(_loosely(_unpadded(head, padded), separator), dialect, source, declared)
    spaced = any(f'{separator} "' in line for line in head)
    return only_rows(_blocks(dialect, separator, header, padded, regular=not (padded or spaced)))


def _head(dialect: Dialect, most: int) -> list[str]:
    head, size = [], 0
    for line in islice(lines_of(dialect), most):
        head.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS and (len(head) > 2 or size > 2 * MAX_LINE):
            break
    return head


def _unpadded(lines: Iterable[str], padded: bool) -> Iterable[str]:
    return (line.rstrip("\r\n").rstrip(",") + "\n" for line in lines) if padded else lines


def _loosely(lines: Iterable[str], separator: str) -> list[Record]:
    """Split lines to look at their layout. Faults are reported when they are read."""
    reader = csv.reader(
        (line[: MAX_LINE // 4] for line in lines), delimiter=separator, skipinitialspace=True
    )
    records, line = [], 1
    try:
        for cells in reader:
            records.append((line, cells[: MAX_COLUMNS + 1]))
            line = reader.line_num + 1
    except csv.Error:
        return records or [(line, ["?"])]
    return records


def _separator(head: list[str], source: Location, declared: Collection[str]) -> str:
    """Choose the separator whose header has the declared names, or accounts for most rows."""
    head = head[(source.header_line or 1) - 1 :]

    def merit(separator: str) -> tuple[int, float]:
        rows = [cells for _, cells in _loosely(head, separator) if span(cells)]
        named = max((count_declared(cells, declared) for cells in rows), default=0)
        if separator == _ONE_COLUMN:
            return named, 0.4
        spans = np.array([span(cells) for cells in rows])
        split = np.array([len(cells) > 1 for cells in rows])
        if not split.any():
            return named, 0
        top = int(split.argmax())
        if separator == source.separator and top == 0 and spans[0] > 1:
            return named, np.inf
        # What follows a lone first line may be one column, with commas in some of its cells.
        if top and (split[top:].mean() < 0.75 or all(map(str.isdigit, rows[top]))):
            return named, 0
        # The header is the row under which most rows fit.
        fits = (np.sum(split[at:] & (spans[at:] <= len(rows[at]))) for at in np.flatnonzero(split))
        return named, max(fits) / len(rows)

    present = [s for s in (source.separator, *_SEPARATORS) if s and any(s in line for line in head)]
    return max([*present, _ONE_COLUMN], key=merit)


def _blocks(
    dialect: Dialect, separator: str, header: Header, padded: bool, regular: bool
) -> Iterator[Block]:
    line = (yield from _regular_blocks(dialect, separator, header)) if regular else header.data_line
    if line is None:
        return
    lines = _unpadded(islice(lines_of(dialect), line - 1, None), padded)
    records = _records(lines, line, separator, len(header.names), dialect)
    yield from in_blocks(records, header.names, dialect)


def _regular_blocks(
    dialect: Dialect, separator: str, header: Header
) -> Generator[Block, None, int | None]:
    """Read while each row is one line of the header's width. Return the line where that ends."""
    names, line = header.names, header.data_line
    with open_bytes(dialect.path) as stream:
        try:
            for batch in pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    # Each column of each block costs a little, so wide tables get larger ones.
                    block_size=_BLOCK_BYTES * min(1 + len(names) // 200, 16),
                    skip_rows=line - 1,
                    column_names=names,
                    encoding=dialect.encoding,
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            ):
                if any(map(_breaks_lines, batch.columns)):
                    return line
                yield Block.of(dialect, names, batch.columns, np.arange(line, line + len(batch)))
                line += len(batch)
        except pa.ArrowInvalid:
            return line
    return None if line > header.data_line else line


def _breaks_lines(strings: pa.StringArray) -> bool:
    text = text_bytes(strings)
    return bool(text.min(initial=127) <= 13 and ((text == 10) | (text == 13)).any())


def _records(
    lines: Iterable[str], first: int, separator: str, width: int, dialect: Dialect
) -> Iterator[Record]:
    """Split lines, of which the first has the number ``first``, refusing a file that is cut off."""
    latest, ragged = "", False

    def watched() -> Iterator[str]:
        nonlocal latest
        for text in lines:
            latest = text
            yield text

    spaces = separator != " "
    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=spaces, strict=True)
    while True:
        line = first + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "limit" in str(error):
                raise dialect.too_long(line) from error
            if first + reader.line_num > line + 1 or "end of data" in str(error):
                raise InputError(
                    f"A quote that opens in {dialect.place(line)} is not closed at the end of "
                    "its cell. Close it, and double each quote inside a quoted cell."
                ) from error
            # Text after a closing quote does no harm as long as the row keeps to its line.
            cells = next(csv.reader([latest], delimiter=separator, skipinitialspace=spaces))
        short = 1 < len(cells) < width
        if short and not ragged and not latest.endswith(("\n", "\r")):
            raise InputError(
                f"The file stops in the middle of {dialect.place(line)}. Copy or export it again."
            )
        ragged |= short
        yield line, cells
