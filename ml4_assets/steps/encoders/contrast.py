"""Contrast codings, from category_encoders' own matrices."""

from dataclasses import dataclass, field

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints, Levels
from ml4_assets.config.encoding import ContrastCode
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.encoders.ordinal import rank_levels
from ml4_assets.steps.encoders.ranks import Ranks

_ENCODERS = {"BD": "BackwardDifferenceEncoder", "HE": "HelmertEncoder", "SE": "SumEncoder"}


@dataclass(kw_only=True)
class ContrastEncode(LabelFreeStep):
    """`<COL>_<CODE>_<i>`: one column fewer than there are levels, missing being one.

    Levels are contrasted in their natural order, else in order of appearance. An unseen level is
    all zeros.
    """

    kind = "contrast_encode"
    leakage = Leakage.UNSUPERVISED_FITTED

    n_levels: dict[str, int]
    encoders: tuple[ContrastCode, ...]
    ranks: dict[str, dict[str, int]] = field(default_factory=dict)

    def outputs(self) -> list[Output]:
        return [
            Output(name=f"{column}_{code}_{i}", sources=(column,))
            for column, n_levels in self.n_levels.items()
            for code in self.encoders
            for i in range(n_levels - 1)
        ]

    def fit(self, columns: Columns) -> None:
        import category_encoders

        self.tables_: dict[str, tuple[Ranks, Floats]] = {}
        for name, n_levels in self.n_levels.items():
            encoders = [getattr(category_encoders, _ENCODERS[code])() for code in self.encoders]
            matrix = np.hstack(
                [e.get_contrast_matrix(np.arange(n_levels)).matrix for e in encoders]
            )
            ranks = Ranks.learn(columns[name])
            order = self._order(name, columns[name], ranks)
            table = np.zeros((n_levels + 1, matrix.shape[1]))
            table[order] = matrix[: len(order)]
            self.tables_[name] = ranks, np.ascontiguousarray(table.T)

    def transform(self, columns: Columns) -> Produced:
        codings: list[Floats] = []
        for name, (ranks, table) in self.tables_.items():
            codings.extend(table.take(np.minimum(ranks.of(columns[name]), self.n_levels[name]), 1))
        return dict(zip(self._output_names, codings, strict=True))

    def _order(self, name: str, column: Levels, ranks: Ranks) -> Ints:
        """Put the ranks that the matrix has room for in the order they are contrasted."""
        first_rows = np.unique(ranks.of(column), return_index=True)[1][: self.n_levels[name]]
        if name not in self.ranks:
            return np.argsort(first_rows)
        rungs = column[first_rows].numbers(rank_levels(column.values, self.ranks[name]))
        return np.lexsort((first_rows, rungs))
