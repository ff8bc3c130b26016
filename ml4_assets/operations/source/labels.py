"""Reads `source.labels`, the labels that come apart from their rows, and joins them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ml4_assets.columns import Strings
from ml4_assets.columns.frames import frame_columns
from ml4_assets.columns.labels import read_labels
from ml4_assets.config import Ml4Config
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError, quoted
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.copies import ReadRows, stacked
from ml4_assets.operations.source.opening import source_of
from ml4_assets.operations.source.row_ids import id_strings
from ml4_assets.sources.reader import read, read_batches
from ml4_assets.sources.source import Source


def label_source(experiment: Experiment) -> Source | None:
    """Open `source.labels`, if there are any."""
    cfg, location = experiment.cfg, experiment.cfg.source.labels
    if location is None:
        return None
    if cfg.data.id_column is None:
        raise InputError("source.labels are joined on data.id_column. Name that column.")
    # Files of labels are saved like the source's, unless they say otherwise.
    unsaid = {"separator", "encoding"} - location.model_dump(exclude_defaults=True).keys()
    labels = source_of(
        experiment, location.model_copy(update=cfg.source.model_dump(include=unsaid))
    )
    if location.path and cfg.source.path:
        ours, theirs = (
            {p.name for p in s.parts(None, True)} for s in (labels, source_of(experiment))
        )
        if both := ours & theirs:
            raise InputError(
                f"{min(both)} is in source.path and in source.labels. Keep them apart."
            )
    return labels


def read_label_part(experiment: Experiment, part: Source) -> ReadRows:
    cfg = experiment.cfg
    reading, names = read(part, cfg), [str(cfg.data.id_column), cfg.target]
    frame = reading.frame(keep_unreadable=True)
    if missing := [name for name in names if name not in frame]:
        raise InputError(f"{part.name}: {InputError.missing_columns(missing, frame.columns)}")
    return ReadRows(frame[names], reading.left_out())


def with_labels(frame: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    """Join `source.labels`, if there are any, to rows that are not in the store."""
    cfg, source = experiment.cfg, label_source(experiment)
    if source is None:
        return frame
    labels = stacked([read_label_part(experiment, p).rows for p in source.parts(None, True)], cfg)
    [ids] = frame_columns(frame, [str(cfg.data.id_column)]).values()
    return relabelled(frame, labels_for(pd.Series(id_strings(pd.Series(ids))), labels, cfg), cfg)


def read_labelled(experiment: Experiment, data: Location, cfg: Ml4Config) -> pd.DataFrame:
    """Read rows to judge a model on, as ``cfg`` says. They may leave labels to `source.labels`."""
    frame = pd.concat(read_batches(data, cfg))
    return frame if cfg.target in frame else with_labels(frame, replace(experiment, cfg=cfg))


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
