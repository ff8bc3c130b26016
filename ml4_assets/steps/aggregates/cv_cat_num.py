"""Summaries of a numeric by a category."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from ml4_assets.columns import Columns, Floats, finite
from ml4_assets.config.features import Aggregation
from ml4_assets.recipe import Output
from ml4_assets.steps.aggregates.groups import Ascending, Groups
from ml4_assets.steps.base import AggregateStep, Produced
from ml4_assets.steps.vocabulary import Vocabulary


@dataclass(kw_only=True)
class CatNumAggregate(AggregateStep):
    """`<NUM>_<AGG>_PER_<CAT>`: the group's summary, shrunk toward the overall one.

    A small or unseen group gets the overall summary. For `SUM` and `NUNIQUE`, which grow with the
    rows, that is the average group's.
    """

    kind = "cv_cat_num"

    terms: tuple[tuple[str, Aggregation, str], ...]
    """Each a numeric, its summary and a categorical."""
    alpha: float = 10
    min_group_count: int = 20

    def outputs(self) -> list[Output]:
        return [
            Output(name=name, sources=(num, cat)) for (num, _, cat), name in self._names.items()
        ]

    def fit(self, columns: Columns) -> None:
        self.vocabularies_ = {c: Vocabulary(columns[c]) for c in sorted({t[2] for t in self.terms})}
        positions = {cat: known.locate(columns[cat]) for cat, known in self.vocabularies_.items()}
        self.tables_: dict[str, Floats] = {}
        # In this order each numeric is sorted once, and grouped once per categorical.
        ordered = sorted(self.terms, key=lambda t: (t[0], t[2]))
        for num, of_num in groupby(ordered, lambda t: t[0]):
            ascending = Ascending.of(columns[num])
            for cat, terms in groupby(of_num, lambda t: t[2]):
                groups = ascending.by(positions[cat], self.vocabularies_[cat].size)
                for term in terms:
                    self.tables_[self._names[term]] = self._table(term[1], groups, ascending)

    def transform(self, columns: Columns) -> Produced:
        positions = {cat: known.locate(columns[cat]) for cat, known in self.vocabularies_.items()}
        return {name: self.tables_[name][positions[term[2]]] for term, name in self._names.items()}

    def _table(self, aggregation: Aggregation, groups: Groups, ascending: Ascending) -> Floats:
        own, counts = groups.summary(aggregation), groups.counts
        if aggregation in ("SUM", "NUNIQUE") and counts.any():
            overall = np.nanmean(own)
        else:
            (overall,) = ascending.whole().summary(aggregation)
        trusted = (counts >= self.min_group_count) & ~np.isnan(own)
        weights = counts / np.maximum(counts + self.alpha, 1)
        return finite(np.where(trusted, weights * own + (1 - weights) * overall, overall))

    @cached_property
    def _names(self) -> dict[tuple[str, Aggregation, str], str]:
        return {(num, agg, cat): f"{num}_{agg}_PER_{cat}" for num, agg, cat in self.terms}
