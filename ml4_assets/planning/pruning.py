"""Cut a set of columns by importance, and accept the cut only if it costs little."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from ml4_assets.columns import Bools, Floats
from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import Table, boost, importance, skill
from ml4_assets.recipe.recipe import Probe
from ml4_assets.splits import Fold

logger = logging.getLogger(__name__)

_PROBE_FRACTION = 0.2
_PROBE_ROUNDS = 60
# Below these sizes a score's own noise is as large as the margin that it is judged against.
_MIN_PROBE_ROWS = 200
_MIN_PROBE_CLASS_ROWS = 50


@dataclass(frozen=True)
class Prune:
    ranking: list[str] = field(default_factory=list)
    """Best first."""
    dropped: dict[str, str] = field(default_factory=dict)
    """Each dropped column, with the reason."""
    probe: Probe | None = None


def probe_split(data: Dataset, cfg: Ml4Config) -> Fold | None:
    """Carve the rows that will judge a prune, unless they would be too few to tell."""
    fold = data.isolation.carve(_PROBE_FRACTION) if cfg.feature_selection.fs_revert_margin else None
    if fold is None or min(len(fold.train), len(fold.valid)) < _MIN_PROBE_ROWS:
        return None
    if data.y.n_classes:
        sizes = np.bincount(data.y.values[fold.valid].astype(int), minlength=data.y.n_classes)
        return fold if sizes.min() >= _MIN_PROBE_CLASS_ROWS else None
    return fold


def prune(
    data: Dataset,
    names: Sequence[str],
    fold: Fold | None,
    cfg: Ml4Config,
    *,
    rounds: int,
    protected: Collection[str],
    numeric: Collection[str],
) -> Prune:
    """Rank on the training side of ``fold``, cut, and measure the cut on its other side."""
    settings = cfg.feature_selection
    seen = data if fold is None else data.take(fold.train)
    table = Table(seen.columns, names)
    rankers = [r for r in settings.fs_rankers if r == "lgbm" or table.categorical] or ["lgbm"]
    shares = np.array([importance(ranker, seen, table, cfg, rounds) for ranker in rankers])
    order, wanted = _fuse(shares, settings.fs_importance_share)
    ranking = [names[i] for i in order]
    kept = [
        name
        for position, (name, needed) in enumerate(zip(ranking, wanted[order], strict=True))
        if name in protected
        or (position < settings.fs_max_features and (needed or position < settings.fs_min_features))
    ]
    dropped = dict.fromkeys(sorted(set(names) - set(kept)), "low importance")
    candidates = [name for name in kept if name in numeric]
    dropped |= _overcorrelated(seen, candidates, protected, settings.overcorrelated_threshold)
    if not dropped or not settings.fs_revert_margin:
        return Prune(ranking, dropped)
    if fold is None:
        logger.warning(
            "%d columns were pruned at an unmeasured cost: the probe needs %d rows on each side "
            "and %d of the rarest class.",
            *(len(dropped), _MIN_PROBE_ROWS, _MIN_PROBE_CLASS_ROWS),
        )
        return Prune(ranking, dropped)
    probe = _measure(data, names, [name for name in names if name not in dropped], fold, cfg)
    return Prune(ranking, {} if probe.reverted else dropped, probe)


def _fuse(shares: Floats, coverage: float) -> tuple[list[int], Bools]:
    """Order columns by their best position, so that either ranker can save a column.

    ``shares`` has a row of importances per ranker. The mask that is returned with the order marks
    the columns that any ranker needs to make up ``coverage`` of its total.
    """
    orders = np.argsort(-shares, axis=1, kind="stable")
    positions = np.argsort(orders, axis=1)
    ranked = np.take_along_axis(shares, orders, axis=1)
    needed = (np.cumsum(ranked, axis=1) - ranked < coverage) & (ranked > 0)
    wanted = np.asarray(np.take_along_axis(needed, positions, axis=1).any(axis=0))
    return list(np.lexsort((positions.sum(axis=0), positions.min(axis=0)))), wanted


def _overcorrelated(
    data: Dataset, ranked: list[str], protected: Collection[str], threshold: float
) -> dict[str, str]:
    """Find the columns that all but repeat a better-ranked one that stays."""
    correlation = data.columns.only(ranked).to_frame().corr(min_periods=30).abs().to_numpy()
    dropped: dict[str, str] = {}
    for i, name in enumerate(ranked):
        alike = [ranked[j] for j in np.flatnonzero(correlation[i, :i] > threshold)]
        kept = next((other for other in alike if other not in dropped), None)
        if kept is not None and name not in protected:
            dropped[name] = f"correlated with {kept!r}"
    return dropped


def _measure(
    data: Dataset, full: Sequence[str], kept: Sequence[str], fold: Fold, cfg: Ml4Config
) -> Probe:
    def score(names: Sequence[str]) -> float:
        table = Table(data.columns, names)
        booster = boost(table, data.y, cfg, _PROBE_ROUNDS, fold.train)
        predicted = booster.predict(table.matrix[fold.valid]) + data.y.origin
        return skill(data.y[fold.valid], predicted.reshape(len(fold.valid), -1).T)

    full_score, kept_score = score(full), score(kept)
    loss = (full_score - kept_score) / full_score if full_score > 0 else 0.0
    margin = cfg.feature_selection.fs_revert_margin
    return Probe(
        metric="gini" if data.y.n_classes else "r2",
        n_holdout=len(fold.valid),
        full_score=full_score,
        kept_score=kept_score,
        relative_loss=loss,
        margin=margin,
        # With no skill to lose, the ranking is noise and says nothing about what may go.
        reverted=full_score <= 0 or loss > margin,
    )
