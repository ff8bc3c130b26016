"""Look-backs over each entity's earlier rows and labels: those asked for, and those that pay."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns, Floats, Ints, Matrix
from ml4_assets.errors import InputError, quoted
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.mining import operand_pool
from ml4_assets.planning.trial import Trial
from ml4_assets.recipe import Kind, Locus
from ml4_assets.splits import Fold
from ml4_assets.splits.drift import drifts
from ml4_assets.steps.basic.select import Select
from ml4_assets.steps.history.target_lags import TargetLags
from ml4_assets.steps.history.temporal_lags import TemporalLags

_MOST_ENTITIES, _MOST_NUMBERS = 3, 12
_LEAST_LEVELS, _LEAST_RECURRING = 3, 0.3
# A model with look-backs must be kept up to date, so they have to gain more than a mined column.
_LEAST_GAIN, _ERRORS = 0.02, 2
_JUDGED_SHARE = 0.3
_BINS = 8
# A column is worth a trial if it explains this share of what the other columns leave unexplained.
_LEAST_EXPLAINED = 0.015


def plan_history(draft: Draft) -> None:
    cfg, split = draft.cfg.temporal, draft.cfg.split
    if not cfg.enabled:
        return
    if (time := cfg.event_time_column or split.time_column) is None:
        raise InputError(
            "temporal.enabled needs a column that orders the rows. "
            "Set split.time_column or temporal.event_time_column."
        )
    _require_usable(draft, time)
    entities: list[str | None] = [*sorted(set(cfg.entity_columns))]
    for entity in entities or [None]:
        whose = f"the same {entity!r}" if entity else "the table"
        draft.add(row_lags(draft, time, entity), f"Earlier rows of {whose}.")
        if cfg.add_target_lags:
            draft.add(label_lags(draft, entity), f"Final labels of earlier rows of {whose}.")


def row_lags(draft: Draft, time: str, entity: str | None) -> TemporalLags:
    cfg = draft.cfg.temporal
    return TemporalLags(
        time=time,
        entity=entity,
        lags=tuple(sorted(set(cfg.lags))),
        windows=tuple(sorted(set(cfg.rolling_windows))),
        alpha=cfg.ewma_alpha,
        features=tuple(sorted(set(cfg.lag_features))),
        distinct=tuple(sorted(set(cfg.distinct_features) - {entity})),
        spans=tuple(sorted({span.total_seconds() for span in cfg.time_windows})),
        keep_all=time != draft.cfg.split.time_column,
    )


def label_lags(draft: Draft, entity: str | None) -> TargetLags:
    cfg, split = draft.cfg.temporal, draft.cfg.split
    if split.time_column is None:
        raise InputError(
            "temporal.add_target_lags needs a forward split, or rows would be judged with "
            "labels that are not yet known. Set split.time_column."
        )
    return TargetLags(
        time=split.time_column,
        entity=entity,
        lags=tuple(sorted(set(cfg.lags))),
        windows=tuple(sorted(set(cfg.rolling_windows))),
        alpha=cfg.ewma_alpha,
        n_classes=draft.n_classes,
        delay=split.label_delay.total_seconds(),
    )


def _require_usable(draft: Draft, time: str) -> None:
    cfg, named = draft.cfg, {time, *draft.cfg.temporal.columns()}
    if cfg.data.target_column in named:
        raise InputError(
            f"The target {cfg.target!r} cannot be listed under temporal, where it would leak. "
            "Remove it there, and set temporal.add_target_lags to look back on labels."
        )
    if cfg.split.group_column in named:
        raise InputError(
            f"{cfg.split.group_column!r} is split.group_column, from which no feature is built. "
            "If the entities to be scored recur from training, split by time alone. If they are "
            "new, copy the column under another name for temporal."
        )
    if barred := sorted(named - set(draft.kinds)):
        raise InputError(
            f"temporal reads {quoted(barred)}, which is dropped, or is the id or the weight. "
            "Remove it from one of the two settings."
        )
    if strings := [name for name in cfg.temporal.lag_features if draft.kinds[name] != Kind.NUMBER]:
        raise InputError(
            f"temporal.lag_features takes numbers, and {quoted(strings)} is not one. List it "
            "under data.num_features, or count its values with temporal.distinct_features."
        )
    if draft.kinds[time] not in (Kind.TIME, Kind.NUMBER):
        raise InputError(f"{time!r} cannot order rows. List it under data.date_columns.")


def plan_recurrence(draft: Draft) -> None:
    """Try look-backs unasked where an entity recurs, and keep them only where they pay."""
    cfg, time = draft.cfg, draft.cfg.split.time_column
    unasked = cfg.temporal.enabled is None and not cfg.related.links
    if not (unasked and time in draft.kinds and Trial.is_possible(draft)):
        return
    # One long fold, whose labels go as stale as the holdout's will.
    fold = draft.data.isolation.carve(_JUDGED_SHARE)
    if fold is None or not (entities := _entities(draft)):
        return
    # Text has been planned by now, and what is fitted inside the folds has no value on the sample.
    local = {o.name for step in draft.steps if step.locus is Locus.FOLD_LOCAL for o in step.outputs}
    pool = [name for name in operand_pool(draft) if name not in local]
    trial = Trial(draft, pool, _LEAST_GAIN, [fold])
    for entity in entities:
        _try_rows(draft, trial, entity, [other for other in entities if other != entity])
        _try_labels(draft, trial, entity)


def _entities(draft: Draft) -> list[str]:
    """Return the categories whose levels come again at later times, the finest first."""
    levels, train = {}, draft.train
    for name in draft.operands(Kind.CATEGORY):
        codes = train.columns.levels(name).codes
        first = pd.Series(train.isolation.times).groupby(codes).transform("min").to_numpy()
        if np.mean((codes >= 0) & (first < train.isolation.times)) >= _LEAST_RECURRING:
            levels[name] = train.columns.levels(name).n_levels()
    named = (draft.cfg.data.key1, draft.cfg.data.key2, *draft.cfg.temporal.entity_columns)
    finest = sorted(levels, key=lambda name: (name not in named, -levels[name]))
    return [name for name in finest if levels[name] >= _LEAST_LEVELS][:_MOST_ENTITIES]


def _try_rows(draft: Draft, trial: Trial, entity: str, others: list[str]) -> None:
    numbers = draft.operands(Kind.NUMBER)
    mined = [name for pair in draft.ranked_pairs for name in pair if name in numbers]
    step = replace(
        row_lags(draft, str(draft.cfg.split.time_column), entity),
        windows=(),
        features=tuple(sorted(list(dict.fromkeys([*mined, *numbers]))[:_MOST_NUMBERS])),
        distinct=tuple(sorted(others)),
    )
    # A row's past lies among all the rows, and not only among those of the sample.
    found = Columns(replace(step).fit_transform(draft.train.columns)).take(draft.sampled)
    if not (telling := list(_telling(trial, found.take(trial.judged)))):
        return
    if not (steady := list(compress(telling, ~drifts(found.only(telling), draft.data.isolation)))):
        return
    read = {name for output in step.outputs() if output.name in steady for name in output.sources}
    timeless = replace(step, spans=()).output_names()
    step = replace(
        step,
        features=tuple(name for name in step.features if name in read),
        distinct=tuple(name for name in step.distinct if name in read),
        spans=() if set(steady) <= set(timeless) else step.spans,
    )
    matrix = found.matrix(steady, found.origins(steady))
    if trial.admit_columns(lambda fold: (matrix[fold.train], matrix[fold.valid]), _ERRORS) is None:
        names = draft.add(step, f"Earlier rows of the same {entity!r}: {_gained(trial)}.")
        if idle := tuple(given for name, given in names.items() if name not in steady):
            draft.add(Select(drop=idle), "These look-backs told nothing more.")


def _try_labels(draft: Draft, trial: Trial, entity: str) -> None:
    step = replace(label_lags(draft, entity), lags=(1,), windows=())
    data = draft.data.having(draft.data.columns.only(step.input_names()))

    [fold] = trial.folds
    train, fitted, names = data.take(fold.train), replace(step), step.output_names()
    fitted.fit(train.columns, train.y)
    judged = Columns(fitted.transform(data.columns.take(fold.valid)))

    def apart(_: Fold) -> tuple[Matrix, Matrix]:
        found = Columns(replace(step).fit_transform(train.columns, train.y, train.inner_folds()))
        origins = found.origins(names)
        return found.matrix(names, origins), judged.matrix(names, origins)

    if any(_telling(trial, judged)) and trial.admit_columns(apart, _ERRORS) is None:
        draft.add(step, f"Final labels of earlier rows of the same {entity!r}: {_gained(trial)}.")


def _telling(trial: Trial, judged: Columns) -> Iterator[str]:
    """Yield the columns along which the trial's errors differ, beyond chance and the season."""
    errors = trial.errors - np.array([_means(trial.blocks, row) for row in trial.errors])
    total = np.sum(errors**2) or np.inf
    for name, values in judged.items():
        if np.isnan(values).all():
            continue
        edges = np.nanquantile(values, np.linspace(0, 1, _BINS + 1)[1:-1])
        bins = np.where(np.isnan(values), 2 * _BINS, edges.searchsorted(values))
        explained = sum(np.sum(_means(bins, row) ** 2) for row in errors) / total
        if explained > _LEAST_EXPLAINED + 3 * _BINS / len(values):
            yield name


def _means(groups: Ints, values: Floats) -> Floats:
    means = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)
    return np.asarray(means[groups])


def _gained(trial: Trial) -> str:
    return f"they lowered the loss on later rows by {trial.gains[-1]:.0%}"
