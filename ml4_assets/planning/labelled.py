"""Pick the rows that may be learned from, and refuse a table that would grow too wide."""

from datetime import UTC, datetime
from typing import get_args

import numpy as np
import pandas as pd

from ml4_assets.columns import Bools, Columns, Floats, Ints, factorize
from ml4_assets.columns.arrays import seconds
from ml4_assets.columns.frames import frame_columns, named
from ml4_assets.columns.labels import class_codes, find_classes, read_labels
from ml4_assets.columns.values import Raw, to_levels, to_numbers, to_times
from ml4_assets.config import Ml4Config
from ml4_assets.config.data import Label
from ml4_assets.config.training import Deviance
from ml4_assets.errors import InputError, TooFewRowsError, quoted
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.families.clean import cleaner
from ml4_assets.splits import Isolation
from ml4_assets.splits.holdout import fold_numbers, held_rows, rows_left_out
from ml4_assets.steps.target import Target, exposure_of

MAX_CLASSES = 100
MAX_FEATURES = 10_000


def labelled(
    frame: pd.DataFrame,
    cfg: Ml4Config,
    as_of: datetime | None = None,
    classes: tuple[Label, ...] | None = None,
) -> Dataset:
    """Return the rows whose labels are final at ``as_of`` (by default, now).

    ``cfg`` is resolved. ``classes`` are a model's, when the rows are to measure it.
    """
    target = _raw(frame, cfg.target)
    regression = cfg.data.problem_type == "regression"
    labels = to_numbers(target, _mark(cfg, cfg.target)) if regression else read_labels(target)
    times, weights = row_times(frame, cfg), _weights(frame, cfg)
    clean = cleaner(cfg, [*cfg.input_columns(), *filter(None, [cfg.data.exposure_column])])
    columns = Columns(clean.transform(frame_columns(frame, clean.input_names())), len(frame))
    exposure = exposure_of(columns, cfg)
    rows: Ints = np.arange(len(frame))
    left_out = {}
    if cfg.data.id_column:
        rows = latest_rows(_raw(frame, cfg.data.id_column))
        left_out["replaced"] = len(frame) - len(rows)
    unusable: dict[str, Bools] = {"no_label": pd.isna(labels)}
    if times is not None:
        unusable["no_time"] = np.isnan(times)
        unusable["immature"] = times > mature_until(cfg, as_of)
    if weights is not None:
        unusable["no_weight"] = ~(weights > 0)
    if exposure is not None:
        unusable["no_exposure"] = ~(exposure > 0)
    for reason, mask in unusable.items():
        left_out[reason], rows = int(mask[rows].sum()), rows[~mask[rows]]
    left_out = {reason: count for reason, count in left_out.items() if count}
    if not len(rows):
        raise TooFewRowsError(
            f"No row has a final label in {cfg.target!r}. {rows_left_out(left_out)}. A row needs a "
            "label, and a time that is at least split.label_delay in the past."
        )

    if regression:
        classes, y = (), Target(np.asarray(labels[rows], dtype=np.float64))
        _require_amounts(y, cfg)
    else:
        classes = classes or _classes(labels[rows], cfg)
        y = Target(class_codes(labels[rows], classes), len(classes))  # type: ignore[arg-type]
        if np.isnan(y.values).any():
            unknown = set(labels[rows][np.isnan(y.values)])
            raise InputError(
                f"The label {quoted(unknown)} is not among the model's classes, "
                f"{quoted(classes)}. Correct those rows, or train again."
            )
    folds, held = _given_split(frame, cfg, rows)
    isolation = Isolation(
        len(rows),
        groups=_groups(frame, cfg, rows),
        times=None if times is None else times[rows],
        delay=cfg.split.label_delay.total_seconds(),
        strata=None if regression else y.values.astype(np.int16),
        seed=cfg.training.seed,
        draws=_draws(frame, cfg)[rows],
        folds=folds,
        held=held,
    )
    weights = None if weights is None else weights[rows] / weights[rows].mean()
    exposure = None if exposure is None else exposure[rows]
    return Dataset(columns.take(rows), y, isolation, classes, weights, rows, left_out, exposure)


def row_times(frame: pd.DataFrame, cfg: Ml4Config) -> Floats | None:
    """Return each row's time in seconds, or as it is when the time column is a plain number."""
    name = cfg.split.time_column
    if name in cfg.data.date_columns:
        date_format, zone = cfg.data.date_formats.get(name), cfg.data.time_zones.get(name)
        return seconds(to_times(_raw(frame, name), date_format, zone))
    if cfg.split.label_delay:
        raise InputError("split.label_delay needs a split.time_column of dates. Name one.")
    return None if name is None else to_numbers(_raw(frame, name), _mark(cfg, name))


def mature_until(cfg: Ml4Config, as_of: datetime | None) -> float:
    """Return the latest row time whose label is final. Plain numbers say nothing about now."""
    if not cfg.is_dated:
        return np.inf
    moment = as_of or datetime.now(UTC)
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (moment - cfg.split.label_delay).timestamp()


def latest_rows(ids: Raw) -> Ints:
    """Return each id's last row, in id order, so that how rows arrived makes no difference."""
    column = to_levels(ids)
    last = np.full(len(column.values) + 1, -1)
    last[column.codes] = np.arange(len(column))
    kept = last[np.argsort(column.values, kind="stable")]
    return np.concatenate([kept[kept >= 0], np.flatnonzero(column.codes < 0)])


def _raw(frame: pd.DataFrame, name: str) -> Raw:
    return frame_columns(frame, [name])[name]


def _mark(cfg: Ml4Config, name: str) -> str:
    return cfg.data.decimal_marks.get(name, ".")


def _require_amounts(y: Target, cfg: Ml4Config) -> None:
    metric = cfg.training.eval_metric
    by_deviance = metric in get_args(Deviance) if metric else cfg.data.exposure_column
    if by_deviance and y.values.min() < 0:
        raise InputError(
            f"{cfg.target!r} has negative values, and a deviance needs counts or amounts. "
            "Correct them, or set training.eval_metric to rmse."
        )


def _classes(labels: Raw, cfg: Ml4Config) -> tuple[Label, ...]:
    classes = find_classes(labels, cfg.data.positive_class)
    if len(classes) < 2:
        raise TooFewRowsError(
            f"Every label in {cfg.target!r} is {classes[0]!r}. Add rows of another class."
        )
    if len(classes) > 2 and cfg.data.problem_type == "binary":
        raise InputError(
            f"data.problem_type is binary, but {cfg.target!r} holds {quoted(classes)}. "
            "Correct the labels, or set it to multiclass."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{cfg.target!r} has {len(classes):,} classes, and the limit is {MAX_CLASSES}. Merge "
            "the rare ones, or set data.problem_type to regression if these are quantities."
        )
    require_width(twin_width(cfg, len(classes)))
    return classes


def _groups(frame: pd.DataFrame, cfg: Ml4Config, rows: Ints) -> Ints | None:
    if cfg.split.group_column is None:
        return None
    column = to_levels(_raw(frame, cfg.split.group_column))[rows]
    # A row with no group is a group of its own.
    return np.where(column.codes < 0, len(rows) + np.arange(len(rows)), factorize(column))


def _given_split(
    frame: pd.DataFrame, cfg: Ml4Config, rows: Ints
) -> tuple[Ints | None, Bools | None]:
    """Read the user's folds and holdout. Rows that only measure a model need have neither."""
    names, marks = (
        to_levels(_raw(frame, name))[rows] if name and name in named(frame) else None
        for name in (cfg.split.fold_column, cfg.split.holdout_column)
    )
    folds = None if names is None else fold_numbers(names)
    held = None if marks is None else held_rows(marks)
    return folds if folds is None or held is None else np.where(held, -1, folds), held


def _draws(frame: pd.DataFrame, cfg: Ml4Config) -> Floats:
    """Draw each row a number that follows its group, or else its id, or else its position."""
    keys = np.arange(len(frame), dtype=np.uint64)
    if name := cfg.split.group_column or cfg.data.id_column:
        column = to_levels(_raw(frame, name))
        named = column.codes >= 0
        keys[named] = pd.util.hash_array(column.values, categorize=False)[column.codes[named]]
    salt = np.random.default_rng(cfg.split.seed).integers(2**63, dtype=np.uint64)
    return np.asarray(pd.util.hash_array(keys ^ salt) / 2**64)


def _weights(frame: pd.DataFrame, cfg: Ml4Config) -> Floats | None:
    if (name := cfg.data.weight_column) is None:
        return None
    weights = to_numbers(_raw(frame, name), _mark(cfg, name))
    if np.any(weights < 0):
        raise InputError(f"The weight column {name!r} has negative values. Make them 0 or more.")
    return weights


def twin_width(cfg: Ml4Config, n_classes: int) -> int:
    """Count the twins that the declared categoricals may get, before any time goes on planning."""
    selection, n_columns = cfg.feature_selection, len(cfg.data.cat_features)
    if selection.fs_enabled:
        n_columns = min(n_columns, selection.fs_max_features)
    slots = n_classes if n_classes > 2 else 1
    return n_columns * sum(1 if c == "CN" else slots for c in cfg.target_encoding.target_encoders)


def require_width(width: int) -> None:
    if width > MAX_FEATURES:
        raise InputError(
            f"The recipe would build {width:,} columns, and the limit is {MAX_FEATURES:,}. Lower "
            "feature_selection.fs_max_features, or use fewer target encoders or classes."
        )
