"""A frame in memory as a source: pandas, Polars or Arrow."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from ml4_assets.columns.foreign import array_of, to_arrow
from ml4_assets.columns.frames import Frame, named
from ml4_assets.sources.arrow_types import BATCH_ROWS, typed_blocks
from ml4_assets.sources.blocks import Block, Dialect, Format
from ml4_assets.sources.source import Cut, Wanted

_ALL = Wanted()


@dataclass(frozen=True, eq=False)
class InMemory:
    frame: Frame
    name: str = "the frame"

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        table, dialect = self.table(wanted), Dialect(self.name, self.name, Format.FRAME)
        return typed_blocks(dialect, table.schema, table.to_batches(BATCH_ROWS))

    def stamp(self) -> str:
        table, sink = self.table().combine_chunks(), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return hashlib.sha256(sink.getvalue()).hexdigest()

    def changed_at(self) -> float:
        return 0

    def parts(self, cut: Cut | None, apart: bool) -> list["InMemory"]:
        return [self]

    def table(self, wanted: Wanted = _ALL) -> pa.Table:
        """Return the columns in Arrow. Those of a pandas index count if they have names."""
        if isinstance(self.frame, pd.DataFrame):
            levels = [name for name in self.frame.index.names if name and name not in self.frame]
            frame = named(self.frame.reset_index(levels) if levels else self.frame)
            return pa.table({name: array_of(frame[name]) for name in wanted.among(list(frame))})
        return to_arrow(self.frame, wanted.among)
