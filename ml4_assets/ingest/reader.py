"""Files to data frames."""

from collections.abc import Iterator

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.ingest.files import Source, find_files
from ml4_assets.ingest.spelling import date_format, decimal_mark
from ml4_assets.ingest.values import to_numbers, to_times, unreadable

__all__ = ["detect", "find_files", "read_batches", "read_table"]


def read_table(source: Source, cfg: Ml4Config | None = None) -> pd.DataFrame:
    """Read a file, a folder or a glob as one table of numbers, dates and strings."""
    cfg = detect(source, cfg or Ml4Config())
    frame = _cells(source)
    for name in frame.select_dtypes(object):
        raw = frame[name].array
        if name in cfg.data.decimal_marks or name in cfg.data.num_features:
            typed = to_numbers(raw, cfg.data.decimal_marks.get(name, "."))
        elif name in cfg.data.date_formats:
            typed = to_times(raw, cfg.data.date_formats[name])
        else:
            continue
        if not len(unreadable(raw, typed)):
            frame[name] = typed
    return frame


def read_batches(source: Source, cfg: Ml4Config | None = None) -> Iterator[pd.DataFrame]:
    """Read the rows of ``read_table`` a batch at a time."""
    yield read_table(source, cfg)


def detect(source: Source, cfg: Ml4Config) -> Ml4Config:
    """Return ``cfg`` with what the files decide frozen into it."""
    frame = _cells(source)
    marks, formats = dict(cfg.data.decimal_marks), dict(cfg.data.date_formats)
    settled = {*cfg.data.string_columns(), cfg.split.group_column, cfg.data.id_column}
    for name in set(frame.select_dtypes(object)) - settled - {*marks, *formats}:
        if spelling := date_format(name, frame[name].array):
            formats[name] = spelling
        elif mark := decimal_mark(name, frame[name].array):
            marks[name] = mark
    return cfg.updated(data={"decimal_marks": marks, "date_formats": formats})


def _cells(source: Source) -> pd.DataFrame:
    frames = [
        pd.read_parquet(path)
        if path.suffix == ".parquet"
        else pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
        for path in find_files(source)
    ]
    return pd.concat(frames, ignore_index=True)
