"""Several files as one table: match their column names, then put their columns end to end."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from ml4_assets.columns.names import name_key
from ml4_assets.config.source import SourceConfig
from ml4_assets.errors import InputError, quoted
from ml4_assets.sources.arrow_casts import as_text, fits_float
from ml4_assets.sources.blocks import Block
from ml4_assets.sources.files import Source, find_files, folder_columns
from ml4_assets.sources.formats.dispatch import read_blocks
from ml4_assets.sources.kinds import Declared


def aligned_blocks(source: Source, settings: SourceConfig, declared: Declared) -> Iterator[Block]:
    """Name each column as the config does, else as the first file that has it does."""
    known, seen = dict.fromkeys(sorted(declared.names)), set[str]()
    needed = declared.names - declared.dropped - {declared.target}
    for path in find_files(source):
        folders, names = folder_columns(path, source), list[str]()
        for block in read_blocks(path, settings, list(known)):
            table = block.table
            for name in (name for name in folders if name not in table.column_names):
                table = table.append_column(name, pa.repeat(folders[name], len(table)))
            if len(names) != table.num_columns:
                names = _matched(table.column_names, list(known))
            yield Block(block.dialect, table.rename_columns(names), block.lines)
        if gone := (needed & seen) - {*names}:
            raise InputError(
                f"{path.name!r} has no column {quoted(sorted(gone))}, which the files before it "
                "have. Add what is missing, or move the file away."
            )
        if 2 * len(seen & {*names}) < min(len(seen), len(names)):
            raise InputError(
                f"{path.name!r} has other columns than the files before it: {quoted(names)}. "
                "Move it away, or name the files with a glob."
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
