"""Reads an experiment's sources into frames."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import quoted
from ml4_assets.operations.experiment import Experiment
from ml4_assets.sources.reader import read
from ml4_assets.sources.source import Source
from ml4_assets.store.frames import stack


@dataclass(frozen=True, eq=False)
class Export:
    """The rows of a file, or of several read as one, and the reader's notes for the user."""

    rows: pd.DataFrame
    notes: list[str]
    sizes: dict[str, int] = field(default_factory=dict)
    """How many of the rows each file gave, in order."""


def read_source(experiment: Experiment, source: Source) -> Export:
    cfg = experiment.cfg
    reading = read(source, cfg)
    frame, notes = reading.frame(keep_unreadable=True), reading.left_out()
    known = {*cfg.input_columns(), *cfg.structural_columns(), *cfg.data.drop_columns}
    if unused := [name for name in frame if name not in known and name != cfg.split.time_column]:
        notes.append(f"{quoted(unused)} is not used, having no role in the config's data section.")
    return Export(frame, notes, reading.sizes())


def stacked(pieces: list[pd.DataFrame], cfg: Ml4Config) -> pd.DataFrame:
    """Concatenate the rows of files that were read apart."""
    frame = stack(pieces)
    # A column with an unreadable cell stays text in that file alone. Spell the rest as text too.
    # So with times that have another offset in each file, since no type holds them.
    for name in frame.select_dtypes(object):
        if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer", "datetime"):
            mark = cfg.data.decimal_marks.get(name, ".")
            frame[name] = frame[name].map(partial(_spelled, mark), na_action="ignore")
    return frame


def _spelled(decimal_mark: str, cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return str(cell).removesuffix(".0").replace(".", "," if decimal_mark == "," else ".")
