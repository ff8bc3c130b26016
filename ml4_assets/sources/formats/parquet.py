"""Parquet files, whose columns come with types."""

from collections.abc import Iterator

from ml4_assets.config.source import Location
from ml4_assets.sources.arrow_types import BATCH_ROWS, typed_blocks
from ml4_assets.sources.blocks import Block, Dialect
from ml4_assets.sources.source import Wanted


def read_parquet(dialect: Dialect, source: Location, wanted: Wanted) -> Iterator[Block]:
    import pyarrow.parquet

    with dialect.path.open("rb") as stream:
        # In nanoseconds, Spark's 9999-12-31 would wrap round to 1816.
        file = pyarrow.parquet.ParquetFile(
            stream, pre_buffer=False, buffer_size=1 << 16, coerce_int96_timestamp_unit="us"
        )
        names = wanted.among(file.schema_arrow.names) if wanted.only else None
        yield from typed_blocks(
            dialect, file.schema_arrow, file.iter_batches(BATCH_ROWS, None, names)
        )
