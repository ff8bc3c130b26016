"""The declared pass: which of the user's columns the plan is built on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Column, Levels, factorize
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.families.custom import custom_steps
from ml4_assets.planning.families.differences import telling_pairs
from ml4_assets.planning.instruments import Table, boost
from ml4_assets.planning.pruning import Prune, probe_split, prune
from ml4_assets.recipe.recipe import Probe
from ml4_assets.steps.related.lookups import Lookup

NOISE_REPEATS = 3
NOISE_COLUMNS = 3
_NOISE_ROWS = 5_000
_NOISE_ROUNDS = 20


@stored("selection")
@dataclass(frozen=True)
class Selection:
    survivors: tuple[str, ...]
    dropped: dict[str, str]
    """Each dropped column, with the reason."""
    ranking: tuple[str, ...]
    """Best first. Empty when there were too few columns to rank."""
    probe: Probe | None
    noise_losses: dict[str, int] | None
    """How many times each column did no better than random numbers."""
    lookups: tuple[Lookup, ...] = ()
    """The steps that compute the survivors which come from related tables."""


def select(train: Dataset, cfg: Ml4Config) -> Selection:
    settings, rescued = cfg.feature_selection, _rescued(cfg)
    sample = train.sample(settings.fs_sample_rows)
    dropped = _redundant(train, sample, cfg, rescued)
    names = [name for name in cfg.input_columns() if name not in dropped]
    if not names:
        raise InputError(
            "No column is left to learn from: each is constant, empty, an identifier or dropped. "
            "Add columns, or declare a role for one under `data`."
        )
    pruned = Prune()
    if settings.fs_enabled and len(names) > settings.fs_min_features:
        pruned = prune(
            sample,
            names,
            probe_split(sample, cfg),
            cfg,
            rounds=settings.fs_rounds,
            protected=rescued | telling_pairs(sample, names, cfg),
            numeric=cfg.data.num_features,
        )
    # A parser's or a text's worth lies inside its values, where this probe does not look.
    whole = sorted(set(names) - cfg.data.domain_columns() - cfg.related.links.keys())
    return Selection(
        survivors=tuple(name for name in names if name not in pruned.dropped),
        dropped=dropped | pruned.dropped,
        ranking=tuple(pruned.ranking),
        probe=pruned.probe,
        noise_losses=noise_losses(sample, whole, cfg) if settings.fs_noise_probe else None,
    )


def _needed(cfg: Ml4Config) -> set[str]:
    """Return the columns that a step reads by name, and that stay even if they are constant."""
    custom = (name for step in custom_steps(cfg) for name in step.input_names())
    return {*custom, *cfg.temporal.columns(), *cfg.related.links, *cfg.constraints.monotone}


def _rescued(cfg: Ml4Config) -> set[str]:
    """Return those, and the columns whose worth a ranker cannot see."""
    return _needed(cfg) | {
        *filter(None, [cfg.split.time_column, cfg.data.key1, cfg.data.key2]),
        *cfg.data.domain_columns(),
        *cfg.data.date_columns,
        *cfg.encoding.ordinal_orders,
        *cfg.stateful_fe.cyclical_periods,
    }


def _redundant(
    train: Dataset, sample: Dataset, cfg: Ml4Config, rescued: set[str]
) -> dict[str, str]:
    """Find constant columns and duplicate categoricals: on the sample, then confirmed on all."""
    dropped: dict[str, str] = {}
    partitions: dict[bytes, str] = {}
    # Of two duplicates the first stays: a rescued one, else the one that spells things out.
    order = sorted(
        cfg.input_columns(), key=lambda n: (n not in rescued, -_length(sample.columns[n]))
    )
    for name in order:
        codes = factorize(sample.columns[name])
        if not codes.any():
            if name not in _needed(cfg) and not factorize(train.columns[name]).any():
                dropped[name] = "constant"
        elif name in cfg.data.cat_features and codes.max() < len(codes) / 2:
            twin = partitions.setdefault(codes.tobytes(), name)
            if (
                cfg.feature_selection.drop_duplicate_categoricals
                and twin != name
                and name not in rescued
                and np.array_equal(factorize(train.columns[twin]), factorize(train.columns[name]))
            ):
                dropped[name] = f"duplicate of {twin!r}"
    return dict(sorted(dropped.items()))


def _length(column: Column) -> int:
    """Count the characters in a column's first rows."""
    return sum(len(v or "") for v in column[:100].strings()) if isinstance(column, Levels) else 0


def noise_losses(data: Dataset, names: Sequence[str], cfg: Ml4Config) -> dict[str, int]:
    """Count the repeats in which a column gained no more than the best noise column.

    This is reported, and never removes anything.
    """
    data, rng = data.sample(_NOISE_ROWS), np.random.default_rng(cfg.training.seed)
    table, losses = Table(data.columns, names), Counter[str]()
    real = table.matrix
    for _ in range(NOISE_REPEATS):
        table.matrix = np.hstack([real, rng.random((len(data), NOISE_COLUMNS), dtype=np.float32)])
        gains = boost(table, data.y, cfg, _NOISE_ROUNDS, num_leaves=15).feature_importance("gain")
        bar = gains[-NOISE_COLUMNS:].max()
        losses.update(name for name, gain in zip(names, gains, strict=False) if gain <= bar)
    return dict(sorted(losses.items()))
