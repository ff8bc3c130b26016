"""How many distinct values an entity has been seen with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns, Floats, Ints, Levels
from ml4_assets.recipe import Output
from ml4_assets.steps.base import AggregateStep, InnerFolds, Produced
from ml4_assets.steps.vocabulary import Vocabulary


@dataclass(kw_only=True)
class EntityCardinality(AggregateStep):
    """`<VALUE>_NUNIQUE_PER_<KEY>`: the distinct values in the entity's other training rows.

    Missing values are not counted. A missing key, or an entity with too few rows, gets missing.
    """

    kind = "entity_cardinality"

    pairs: tuple[tuple[str, str], ...]
    """Each a categorical and a key."""
    min_group_count: int = 1
    own_row: bool = False
    """Whether a training row counts its own value, where no key forbids that."""

    def outputs(self) -> list[Output]:
        return [Output(name="_NUNIQUE_PER_".join(pair), sources=pair) for pair in self.pairs]

    def fit(self, columns: Columns) -> None:
        self._tally(columns)

    def transform(self, columns: Columns) -> Produced:
        positions = {key: known.locate(columns[key]) for key, known in self.vocabularies_.items()}
        return {name: table[positions[key]] for name, (key, table) in self.tables_.items()}

    def fit_transform(self, columns: Columns, inner: InnerFolds) -> Produced:
        if inner.isolated or self.own_row:
            return super().fit_transform(columns, inner)
        return self._tally(columns)

    def _tally(self, columns: Columns) -> dict[str, Floats]:
        """Fit, and return each row's count without that row, as a scored row's will be."""
        self.vocabularies_ = {k: Vocabulary(columns[k]) for k in sorted({k for _, k in self.pairs})}
        self.tables_: dict[str, tuple[str, Floats]] = {}
        produced = {}
        for (value, key), name in zip(self.pairs, self.output_names(), strict=True):
            known = self.vocabularies_[key]
            entities = known.locate(columns[key])
            rows = np.bincount(entities, minlength=known.size)
            rows[known.missing] = 0
            distinct, alone = _distinct(entities, known.size, columns[value])
            self.tables_[name] = key, np.where(rows >= self.min_group_count, distinct, np.nan)
            others = np.where(rows > self.min_group_count, distinct, np.nan)
            produced[name] = others[entities] - alone
        return produced


def _distinct(entities: Ints, size: int, column: Levels) -> tuple[Floats, Floats]:
    """Count each entity's values, and mark the rows that alone give their entity a value."""
    # A link is a distinct (entity, value), packed in one integer. A missing value packs as 0.
    link, links = pd.factorize(entities.astype(np.int64) << 32 | (column.codes + 1))
    counted = (links & 0xFFFFFFFF > 0).astype(np.float64)
    distinct = np.bincount(links >> 32, counted, minlength=size).astype(np.float64)
    return distinct, (counted * (np.bincount(link) == 1))[link]
