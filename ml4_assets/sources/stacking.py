"""Several files as one table: match their column names, then put their columns end to end."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pyarrow as pa

from ml4_assets.columns.names import name_key
from ml4_assets.errors import InputError, quoted
from ml4_assets.sources.arrow_casts import as_text, fits_float
from ml4_assets.sources.blocks import Block
from ml4_assets.sources.kinds import Declared
from ml4_assets.sources.source import Source, Wanted


def aligned_blocks(source: Source, declared: Declared) -> Iterator[Block]:
    """Name each column as the config does, else as the first file that has it does."""
    only = declared.only
    wanted = Wanted(sorted(declared.names if only is None else only), only is not None)
    known, seen = dict.fromkeys(wanted.names), set[str]()
    needed = declared.names - declared.dropped - {declared.target}
    for _, blocks in groupby(source.blocks(wanted), lambda block: block.dialect.origin):
        names = list[str]()
        for block in blocks:
            table = block.table.select(wanted.among(block.table.column_names))
            if len(names) != table.num_columns:
                names = _matched(table.column_names, list(known))
            yield Block(block.dialect, table.rename_columns(names), block.lines)
        if gone := (needed & seen) - {*names}:
            raise InputError(
                f"{block.dialect.name!r} has no column {quoted(sorted(gone))}, which the files "
                "before it have. Add what is missing, or move the file away."
            )
        if 2 * len(seen & {*names}) < min(len(seen), len(names)):
            raise InputError(
                f"{block.dialect.name!r} has other columns than the files before it: "
                f"{quoted(names)}. Move it away, or name the files with a glob."
            )
        seen.update(names)
        known |= dict.fromkeys(names)


def _matched(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """Replace each name that differs from a known one only in padding or case."""
    exact = {*names} & {*known}
    free = {name_key(name): name for name in known if name not in exact}
    return [name if name in exact else free.pop(name_key(name), name) for name in names]


def column_or_nulls(table: pa.Table, name: str) -> pa.ChunkedArray:
    if table.schema.get_field_index(name) < 0:
        return pa.chunked_array([pa.nulls(len(table), pa.string())])
    return table.column(name)


def shared_type(arrays: list[pa.ChunkedArray]) -> pa.DataType | None:
    """Return a type that holds every array exactly, if there is one."""
    filled = [array for array in arrays if array.null_count < len(array)] or arrays[:1]
    kinds = {array.type for array in filled}
    if kinds == {pa.int64(), pa.float64()}:
        return pa.float64() if all(fits_float(a) for a in filled if a.type == pa.int64()) else None
    return kinds.pop() if len(kinds) == 1 else None


def stacked(arrays: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Put arrays end to end, as text if their types disagree."""
    kind = shared_type(arrays)
    if kind is None:
        return stacked([as_text(array) for array in arrays])
    chunks = []
    for array in arrays:
        if array.type == kind:
            chunks += array.chunks
        else:
            empty = array.null_count == len(array)
            chunks += [pa.nulls(len(array), kind)] if empty else array.cast(kind).chunks
    return pa.chunked_array(chunks, kind)
