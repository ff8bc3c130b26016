"""Reads an experiment's source, and the labels that come apart from it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.ingest.blocks import Block
from ml4_assets.ingest.columns import Strings
from ml4_assets.ingest.files import find_files, folder_columns
from ml4_assets.ingest.frames import frame_columns
from ml4_assets.ingest.kinds import Declared
from ml4_assets.ingest.reader import Reading, read
from ml4_assets.ingest.stacking import aligned_blocks
from ml4_assets.pipeline.operations.experiment import Experiment
from ml4_assets.pipeline.operations.identity import labels_for, plain
from ml4_assets.store.frames import stack


@dataclass(frozen=True, eq=False)
class Export:
    rows: pd.DataFrame
    notes: list[str]
    sizes: dict[str, int] = field(default_factory=dict)
    """How many of the rows each file gave, in order."""


def read_source(experiment: Experiment, source: Path) -> Export:
    cfg, declared, sizes = experiment.cfg, Declared(experiment.cfg), Counter[str]()

    def counted() -> Iterator[Block]:
        for block in aligned_blocks(source, cfg.source, declared):
            sizes[str(block.dialect.path)] += len(block.lines)
            yield block

    reading = Reading(counted(), declared)
    frame, notes = reading.frame(keep_unreadable=True), reading.left_out()
    for name, value in folder_columns(source, experiment.source).items():
        if name not in frame:
            frame[name] = value
    known = {*cfg.input_columns(), *cfg.structural_columns(), *cfg.data.drop_columns}
    if unused := [name for name in frame if name not in known and name != cfg.split.time_column]:
        notes.append(f"{quoted(unused)} is not used, having no role in the config's data section.")
    return Export(frame, notes, dict(sizes))


def label_files(experiment: Experiment) -> list[Path]:
    """List the files of `source.labels`, the latest last."""
    cfg = experiment.cfg
    if cfg.source.labels is None:
        return []
    if cfg.data.id_column is None:
        raise InputError("source.labels are joined on data.id_column. Name that column.")
    files = find_files(experiment.home / Path(cfg.source.labels).expanduser())
    if both := set(files) & set(find_files(experiment.source)):
        raise InputError(f"{min(both)} is in source.path and in source.labels. Keep them apart.")
    return files


def read_label_file(experiment: Experiment, file: Path) -> Export:
    # Where the source's own table starts says nothing about this file's.
    layout = dict.fromkeys(("header_line", "data_line", "sheet", "table", "query"))
    reading = read(file, experiment.cfg.updated(source=dict(layout)))
    frame, cfg = reading.frame(keep_unreadable=True), experiment.cfg
    names = [str(cfg.data.id_column), cfg.target]
    if missing := [name for name in names if name not in frame]:
        raise InputError(f"{file}: {InputError.missing_columns(missing, frame.columns)}")
    return Export(frame[names], reading.left_out())


def with_labels(frame: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    """Join `source.labels`, if there are any, to rows that are not in the store."""
    cfg, files = experiment.cfg, label_files(experiment)
    if not files:
        return frame
    labels = stacked([read_label_file(experiment, file).rows for file in files], cfg)
    [ids] = frame_columns(frame, [str(cfg.data.id_column)]).values()
    return relabelled(frame, labels_for(pd.Series(plain(pd.Series(ids))), labels, cfg), cfg)


def relabelled(frame: pd.DataFrame, labels: Strings, cfg: Ml4Config) -> pd.DataFrame:
    """Put in the labels that are not ``None``, over any that the rows have."""
    target = pd.Series(labels, frame.index, object)
    if cfg.target in frame:
        target = target.mask(target.isna(), frame[cfg.target].astype(object))
    return stacked([frame.assign(**{cfg.target: target.infer_objects()})], cfg).set_axis(
        frame.index
    )


def stacked(pieces: list[pd.DataFrame], cfg: Ml4Config) -> pd.DataFrame:
    frame = stack(pieces)
    # A column with an unreadable cell stays text in that file alone. Spell the rest as text too.
    for name in frame.select_dtypes(object):
        if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer"):
            mark = cfg.data.decimal_marks.get(name, ".")
            frame[name] = frame[name].map(partial(_spelled, mark), na_action="ignore")
    return frame


def _spelled(decimal_mark: str, cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return str(cell).removesuffix(".0").replace(".", decimal_mark)
