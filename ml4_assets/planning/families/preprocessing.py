"""Filled gaps, reshaped numbers and resampled rows, for the models that do better with them."""

import numpy as np

from ml4_assets.errors import InputError, near_matches, quoted
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.steps.encoders.cat_impute import CatImpute
from ml4_assets.steps.numeric.clustering import Clustering
from ml4_assets.steps.numeric.cyclical import Cyclical
from ml4_assets.steps.numeric.impute import Impute
from ml4_assets.steps.numeric.power import Power
from ml4_assets.steps.sampling.outliers import RemoveOutliers
from ml4_assets.steps.sampling.oversample import Oversample
from ml4_assets.steps.sampling.smote import Smote
from ml4_assets.steps.sampling.undersample import Undersample
from ml4_assets.steps.stateless.time import Calendar

_PERIODS = {"MONTH": 12, "DAY": 31, "DAY_OF_YEAR": 365.25, "WEEKDAY": 7, "HOUR": 24}


def plan_preprocessing(draft: Draft) -> None:
    # Angles come before filling, since the mean of 359 and 1 degrees points the wrong way.
    _plan_cyclical(draft)
    _plan_impute(draft)
    _plan_power(draft)


def _plan_cyclical(draft: Draft) -> None:
    cfg, data = draft.cfg.stateful_fe, draft.cfg.data
    if strays := sorted(set(cfg.cyclical_periods) - {*data.num_features, *data.drop_columns}):
        guess = near_matches(strays, data.num_features)
        raise InputError(
            f"stateful_fe.cyclical_periods names {quoted(strays)}, but the numeric columns are "
            f"{quoted(data.num_features) or 'none'}. "
            + (guess or "Correct the name, or list it in data.num_features.")
        )
    usable = draft.operands(Kind.NUMBER)
    periods = {name: cfg.cyclical_periods[name] for name in usable if name in cfg.cyclical_periods}
    for step in draft.steps:
        if cfg.add_cyclical and step.kind == Calendar.kind:
            for output in step.outputs:
                part = output.name.removeprefix(f"{output.sources[0]}_").rstrip("_")
                if period := _PERIODS.get(part):
                    periods[output.name] = period
    if periods:
        draft.add(Cyclical(periods=periods), "The end of a cycle is next to its start.")


def _plan_impute(draft: Draft) -> None:
    cfg, data = draft.cfg.stateful_fe, draft.cfg.data
    if cfg.impute and (names := tuple(draft.operands(Kind.NUMBER))):
        gapped = tuple(name for name, cells in draft.sample(names).items() if np.isnan(cells).any())
        # One step could not give both a raw `x_MISSING` and the flag of `x`.
        apart = {f"{name}_MISSING" for name in gapped} & {*names}
        for some in filter(None, [apart, {*names} - apart]):
            draft.add(
                Impute(
                    columns=tuple(name for name in names if name in some),
                    flagged=tuple(name for name in gapped if name in some),
                    strategy=cfg.impute,
                ),
                f"Missing numbers become the {cfg.impute}, and are flagged where training has any.",
            )
    # A key is left alone: filling it would credit rows to someone else.
    plain = {*data.cat_features} & {*draft.operands(Kind.CATEGORY)} - {data.key1, data.key2}
    if cfg.cat_impute and plain:
        filler = CatImpute(columns=tuple(sorted(plain)), strategy=cfg.cat_impute)
        draft.add(filler, "Missing categories are filled.")


def _plan_power(draft: Draft) -> None:
    cfg = draft.cfg.stateful_fe
    if not cfg.add_power_transform:
        return
    from scipy.stats import skew

    skewed = tuple(
        name
        for name, numbers in draft.sample(graded_numbers(draft)).items()
        if abs(skew(numbers[~np.isnan(numbers)])) >= cfg.power_min_skew
    )
    if skewed:
        draft.add(Power(columns=skewed), f"These have a skew of {cfg.power_min_skew:g} or more.")


def plan_clustering(draft: Draft) -> None:
    cfg = draft.cfg.stateful_fe
    if cfg.add_clustering_encoding and (names := graded_numbers(draft)):
        draft.add(
            Clustering(
                columns=names,
                method=cfg.clustering_binning_method,
                max_k=cfg.clustering_max_k,
                exact=cfg.clustering_exact,
            ),
            "Regions of each numeric's range, which can be encoded and crossed as categories.",
        )


def graded_numbers(draft: Draft) -> tuple[str, ...]:
    """Return the numeric operands with over two values: any transform of a flag is that flag."""
    return tuple(
        name
        for name, numbers in draft.sample(draft.operands(Kind.NUMBER)).items()
        if len(np.unique(numbers[~np.isnan(numbers)])) > 2
    )


def plan_sampling(draft: Draft) -> None:
    cfg, seed = draft.cfg.sampling, draft.cfg.training.seed
    if cfg.method and not draft.n_classes:
        raise InputError(
            f"sampling.method is {cfg.method!r}, but a regression has no classes to even out. "
            "Remove it, or set data.problem_type if the target is a class."
        )
    # Outliers go first, or they would be multiplied.
    if cfg.outlier_fraction:
        draft.add(
            RemoveOutliers(fraction=cfg.outlier_fraction, seed=seed),
            f"Models are fitted without the strangest {cfg.outlier_fraction:.1%} of their rows.",
        )
    if cfg.method:
        steps = {
            "oversample": Oversample(ratio=cfg.ratio, seed=seed),
            "undersample": Undersample(ratio=cfg.ratio, seed=seed),
            "smote": Smote(ratio=cfg.ratio, neighbors=cfg.smote_neighbors, seed=seed),
        }
        draft.add(steps[cfg.method], f"Classes are evened out to {cfg.ratio:.0%} of the largest.")
