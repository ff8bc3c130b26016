"""An indicator column per level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml4_assets.columns import Columns, Ints
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name
from ml4_assets.steps.encoders.ranks import Ranks, ranks_of


@dataclass(kw_only=True)
class OneHot(LabelFreeStep):
    """`<COL>_OH_<rank>`: whether the row holds the level of that rank, 0 being the commonest.

    `<COL>_OH_OTHER` pools the rarer and the unseen levels. Dummies, `<COL>_DUMMY_<rank>`, leave
    out the commonest level as the reference. Missing is a level.
    """

    kind = "one_hot"
    leakage = Leakage.UNSUPERVISED_FITTED
    loci = (Locus.FOLD_LOCAL,)

    n_levels: dict[str, int]
    """How many levels of each column are told apart."""
    pooled: tuple[str, ...] = ()
    drop_first: bool = False

    def outputs(self) -> list[Output]:
        return [Output(name=name, sources=(c,)) for name, (c, _) in self._slots.items()]

    def fit(self, columns: Columns) -> None:
        self.ranks_ = {name: Ranks.learn(columns[name]) for name in self.n_levels}

    def transform(self, columns: Columns) -> Produced:
        kept, owners, wanted = self._wanted
        # Unsigned, the -1 of an unseen level comes after every rank, and is pooled with the rare.
        ranks = np.minimum(ranks_of(self.ranks_, columns).view(np.uintp), kept).astype(np.uint16)
        return dict(by_name(self._slots, (ranks.take(owners, axis=0) == wanted).astype(np.float64)))

    @cached_property
    def _slots(self) -> dict[str, tuple[str, int]]:
        """Each output's column and rank."""
        stem = "DUMMY" if self.drop_first else "OH"
        return {
            f"{column}_{stem}_{rank if rank < kept else 'OTHER'}": (column, rank)
            for column, kept in self.n_levels.items()
            for rank in range(self.drop_first, kept + (column in self.pooled))
        }

    @cached_property
    def _wanted(self) -> tuple[Ints, Ints, Ints]:
        """Each column's number of levels; then each output's column, by position, and rank."""
        positions = {name: at for at, name in enumerate(self.n_levels)}
        return (
            np.array(list(self.n_levels.values()), np.uintp)[:, np.newaxis],
            np.array([positions[name] for name, _ in self._slots.values()], np.intp),
            np.array([rank for _, rank in self._slots.values()], np.uint16)[:, np.newaxis],
        )
