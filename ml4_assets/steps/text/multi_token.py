"""Target means of the tokens in a list."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.recipe import Output
from ml4_assets.steps import runs
from ml4_assets.steps.base import Produced, by_name
from ml4_assets.steps.encoders.estimators import sigmoid_means
from ml4_assets.steps.relative import RelativeStep
from ml4_assets.steps.target import Target, slot_names
from ml4_assets.steps.text.bags import as_levels, tokens_of
from ml4_assets.steps.vocabulary import Vocabulary


@dataclass(kw_only=True)
class MultiToken(RelativeStep):
    """`<COL>_MT_MEAN`, `_MT_MIN` and `_MT_MAX` of its tokens' target means, and `_MT_COUNT`.

    The first three have a slot per class. A token that training never saw gets the prior.
    """

    kind = "multi_token"

    column: str
    separator: str = "|"
    n_classes: int = 0
    min_samples_leaf: int = 20
    smoothing: float = 10

    def outputs(self) -> list[Output]:
        stems = [f"{self.column}_MT_{summary}" for summary in ("MEAN", "MIN", "MAX")]
        slots = [name for stem in stems for name in slot_names(stem, self.n_classes)]
        return [Output(name=n, sources=(self.column,)) for n in (*slots, f"{self.column}_MT_COUNT")]

    def fit(self, columns: Columns, y: Target) -> None:
        column = columns.levels(self.column)
        rows = np.flatnonzero(column.codes >= 0)
        bags = tokens_of(column.values, self.separator, weighted=False).take(column.codes[rows])
        self.vocabulary_ = Vocabulary(as_levels(bags))
        positions = self.vocabulary_.locate(as_levels(bags))
        owners = rows[runs.owners(bags.starts)]
        slots = y.slots()[:, owners]
        if len(positions):
            counts, sums = y[owners].totals(positions, slots, self.vocabulary_.size)
            self.means_ = sigmoid_means(counts, sums, self.min_samples_leaf, self.smoothing)
        else:
            self.means_ = np.full((len(slots), self.vocabulary_.size), np.nan)
            self.degrade(f"{self.column!r} holds no tokens")

    def transform(self, columns: Columns) -> Produced:
        column = columns.levels(self.column)
        bags = tokens_of(column.values, self.separator, weighted=False).held_by(column)
        means = self.means_[:, self.vocabulary_.locate(as_levels(bags))]
        sizes = np.diff(bags.starts)
        filled = sizes.nonzero()[0]
        total, least, most = (
            ufunc.reduceat(means, bags.starts[filled], axis=1)
            for ufunc in (np.add, np.minimum, np.maximum)
        )
        # A column per list, and a last one where a missing row's code of -1 points.
        table = np.full((len(self._output_names), len(bags) + 1), np.nan)
        table[:-1, filled] = np.vstack([total / sizes[filled], least, most])
        table[-1, :-1] = sizes
        return dict(by_name(self._output_names, table.take(column.compact().codes, axis=1)))
