"""Reads `source.labels`, the files of labels that come apart from their rows, and joins them."""

from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.columns import Strings
from ml4_assets.columns.frames import frame_columns
from ml4_assets.columns.labels import read_labels
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.reading import Export, stacked
from ml4_assets.operations.source.row_ids import id_strings
from ml4_assets.sources.files import find_files
from ml4_assets.sources.reader import read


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
    return relabelled(frame, labels_for(pd.Series(id_strings(pd.Series(ids))), labels, cfg), cfg)


def relabelled(frame: pd.DataFrame, labels: Strings, cfg: Ml4Config) -> pd.DataFrame:
    """Put in the labels that are not ``None``, over any that the rows have."""
    target = pd.Series(labels, frame.index, object)
    if cfg.target in frame:
        target = target.mask(target.isna(), frame[cfg.target].astype(object))
    joined = frame.assign(**{cfg.target: target.infer_objects()})
    return stacked([joined], cfg).set_axis(frame.index)


def labels_for(ids: pd.Series, labels: pd.DataFrame, cfg: Ml4Config) -> Strings:
    """Return each id's last label that is not blank, or ``None``."""
    labels = labels[pd.notna(read_labels(labels[cfg.target].array))]
    by_id = pd.Series(labels[cfg.target].to_numpy(object), id_strings(labels[cfg.data.id_column]))
    by_id = by_id[by_id.index.notna() & ~by_id.index.duplicated(keep="last")]
    if len(by_id) and len(ids) and not by_id.index.isin(ids).any():
        raise InputError(
            f"No id in source.labels is in the source: it has {quoted(by_id.index, most=3)}, "
            f"and the source {quoted(ids, most=3)}. Write them alike in both."
        )
    found: Strings = np.append(by_id.to_numpy(), np.array([None]))[by_id.index.get_indexer(ids)]
    return found
