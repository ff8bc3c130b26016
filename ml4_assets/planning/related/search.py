"""Try many features of related tables on a sample of the training rows, and keep those that pay."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from ml4_assets.columns import Column, Columns, Floats, Levels, Matrix
from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import Table, as_numbers, boost, errors_of, row_losses
from ml4_assets.planning.related.candidates import EVENTS, Candidates
from ml4_assets.planning.related.paths import Paths
from ml4_assets.planning.related.schema import Schema
from ml4_assets.splits import Fold
from ml4_assets.steps.related.database import Database
from ml4_assets.steps.related.lookups import EventSummary, Lookup, narrowed
from ml4_assets.steps.related.terms import Term
from ml4_assets.steps.target import Target
from ml4_assets.steps.timeline import SECOND, clock

_AT_ONCE = 1_000
_CARRIED_OVER = 300
_TERMS_PER_PASS = 250
_BEST_SUBJECTS = 20
_ROUNDS = 100
_JUDGED_SHARE = 0.25
_LEAST_JUDGED_ROWS = 150
# Random cuts among few columns at a time spread the credit over columns that say the same.
_RANKER = {"extra_trees": True, "num_leaves": 15, "max_bin": 31, "learning_rate": 0.1}


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    values: Column
    path: int
    term: Term | None = None
    subject: Term | None = None


def search(train: Dataset, cfg: Ml4Config, database: Database) -> tuple[Lookup, ...]:
    """Return the steps that compute the chosen features, and the keys that those need."""
    data, time = train.sample(cfg.feature_selection.fs_sample_rows), cfg.split.time_column
    until = float(clock(train.columns[time]).max()) if time else np.inf
    schema = Schema(cfg, database, until)
    paths = Paths(schema, data.columns)
    steps: list[Lookup] = [*paths.events, *paths.parents]
    candidates = [Candidates.of(step, schema, paths.rows) for step in paths.events]

    def computed(terms: Mapping[int, Mapping[Term, Term]]) -> Iterator[Feature]:
        """Yield the parents' columns, and each path's terms, which come with their subjects."""
        for path, subjects in terms.items():
            step, listed = steps[path], iter(subjects)
            if not isinstance(step, EventSummary):
                found = step.reading(database).transform(paths.rows)
                yield from (Feature(name, values, path) for name, values in found.items())
                continue
            while some := tuple(islice(listed, _TERMS_PER_PASS)):
                found = replace(step, terms=some).reading(database).transform(paths.rows)
                for term, (name, values) in zip(some, found.items(), strict=True):
                    yield Feature(name, values, path, term, subjects[term])

    ranker = Ranker(data, cfg)
    few = {p: {t: s for s in c.subjects for t in c.few(s)} for p, c in enumerate(candidates)}
    gains = ranker.paying(computed({path: few.get(path, {}) for path in range(len(steps))}))
    worth = Counter[tuple[int, Term]]()
    for feature, gain in gains.items():
        if feature.subject:
            worth[feature.path, feature.subject] += gain  # type: ignore[assignment]
    best = [pair for pair, _ in worth.most_common(_BEST_SUBJECTS)]
    many: dict[int, dict[Term, Term]] = {path: {} for path in sorted({p for p, _ in best})}
    for path, subject in (*((path, EVENTS) for path in many), *best):
        many[path] |= dict.fromkeys(candidates[path].many(subject), subject)
    ranked = ranker.rank(chain(gains, computed(many)))
    chosen = list(ranked)[: cfg.related.max_features]

    for path, step in enumerate(paths.events):
        terms = tuple(f.term for f in chosen if f.path == path and f.term)
        steps[path] = replace(step, terms=terms)
    kept = narrowed([*paths.hops, *steps], [feature.name for feature in chosen])
    return tuple(_watchful(step, schema, data) for step in kept)


class Ranker:
    """Ranks features by a booster's gain, beside the rows' own columns."""

    def __init__(self, data: Dataset, cfg: Ml4Config) -> None:
        self._data, self._cfg = data, cfg
        skipped = {*cfg.related.links, cfg.split.time_column, *cfg.data.domain_columns()}
        self._own = data.columns.only(sorted(set(cfg.input_columns()) - skipped))

    def rank(self, features: Iterable[Feature], rows: Any = slice(None)) -> dict[Feature, float]:
        """Return the features that gain anything, best first. Many are taken in heats."""
        waiting, gains = self._distinct(features), dict[Feature, float]()
        while heat := list(islice(waiting, _AT_ONCE)):
            entrants = [*list(gains)[:_CARRIED_OVER], *heat]
            found = self._fit(entrants, rows)[1].feature_importance("gain")[: len(entrants)]
            order = np.argsort(-found, kind="stable")
            gains = {entrants[at]: float(found[at]) for at in order if found[at]}
        return gains

    def paying(self, features: Iterable[Feature]) -> dict[Feature, float]:
        """Rank on some rows, and keep the paths whose loss would hurt on the others."""
        fold = self._data.isolation.carve(_JUDGED_SHARE)
        if fold is None or min(len(fold.train), len(fold.valid)) < _LEAST_JUDGED_ROWS:
            return self.rank(features)
        gains = self.rank(features, fold.train)
        paying = self._paying_paths(list(gains)[:_CARRIED_OVER], fold) if gains else set()
        return {feature: gain for feature, gain in gains.items() if feature.path in paying}

    def _paying_paths(self, features: Sequence[Feature], fold: Fold) -> set[int]:
        table, booster = self._fit(features, fold.train)
        judged, truth = (
            table.matrix[fold.valid],
            self._data.y.minus(self._data.y.origin)[fold.valid],
        )
        before = _losses(booster, judged, truth)
        shuffled = np.random.default_rng(self._cfg.training.seed).permutation(judged)
        paying = set()
        for path in {feature.path for feature in features}:
            its = [at for at, feature in enumerate(features) if feature.path == path]
            without = judged.copy()
            without[:, its] = shuffled[:, its]
            rises = _losses(booster, without, truth) - before
            if rises.mean() > 1.5 * rises.std() / np.sqrt(len(rises)):
                paying.add(path)
        return paying

    def _fit(self, features: Sequence[Feature], rows: Any) -> tuple[Table, Any]:
        columns = Columns({**{feature.name: feature.values for feature in features}, **self._own})
        table, y = Table(columns, list(columns)), self._data.y
        share = min(1.0, max(0.1, 30 / len(columns)))
        rounds = max(20, _ROUNDS // len(y.slots()))
        return table, boost(table, y, self._cfg, rounds, rows, feature_fraction=share, **_RANKER)

    def _distinct(self, features: Iterable[Feature]) -> Iterator[Feature]:
        """Pass over what is constant, repeats an earlier feature, or has a column's name."""
        seen = set()
        for feature in features:
            numbers = np.nan_to_num(as_numbers(feature.values), nan=-1e30).astype(np.float32)
            mark = hash((isinstance(feature.values, Levels), numbers.tobytes()))
            taken = feature.name in self._data.columns or feature.name in seen
            if not taken and mark not in seen and numbers.min() < numbers.max():
                seen |= {mark, feature.name}
                yield feature


def _losses(booster: Any, matrix: Matrix, truth: Target) -> Floats:
    """Return each row's squared error, or its log loss with every class weighing the same."""
    losses = row_losses(errors_of(booster, matrix, truth), truth.n_classes)
    if not truth.n_classes:
        return losses
    classes = truth.values.astype(int)
    return np.asarray(losses / np.bincount(classes)[classes])


def _watchful(step: Lookup, schema: Schema, data: Dataset) -> Lookup:
    """Note twice the longest that a table was silent in training, rounded up."""
    if not isinstance(step, EventSummary) or not step.time or not step.table.is_timed:
        return step
    known = schema.database.known(step.table)
    moments = np.unique(np.append(known[known < schema.until], schema.until))
    recent = moments[max(moments.searchsorted(clock(data.columns[step.time]).min()) - 1, 0) :]
    windows = [term.seconds for term in step.terms if term.seconds]
    silence = max(np.diff(recent).max(initial=1) / SECOND * 2, min(windows, default=0))
    return replace(step, longest_silence=float(2 ** np.ceil(np.log2(silence))))
