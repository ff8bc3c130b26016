"""An indicator column per level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name
from ml4_assets.steps.encoders.ranks import Ranks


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
        return [Output(name=name, sources=(c,)) for c in self._names for name in self._names[c]]

    def fit(self, columns: Columns) -> None:
        self.ranks_ = {name: Ranks.learn(columns[name]) for name in self.n_levels}

    def transform(self, columns: Columns) -> Produced:
        produced: dict[str, Floats] = {}
        for name, kept in self.n_levels.items():
            # The rarer levels join the unseen, whose rank of -1 is the last slot too.
            slots = np.minimum(self.ranks_[name].of(columns[name]), kept)
            block = indicators(slots, kept + 1)
            produced.update(by_name(self._names[name], block[1:] if self.drop_first else block))
        return produced

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        stem = "DUMMY" if self.drop_first else "OH"
        return {
            column: [
                f"{column}_{stem}_{slot}"
                for slot in (*range(self.drop_first, kept), *["OTHER"] * (column in self.pooled))
            ]
            for column, kept in self.n_levels.items()
        }


def indicators(slots: Ints, n_slots: int) -> Floats:
    """Return slots by rows, with a 1 at each row's slot. Slot -1 is the last."""
    block = np.zeros((n_slots, len(slots)))
    block[slots, np.arange(len(slots))] = 1
    return block
