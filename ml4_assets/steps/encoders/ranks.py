"""A categorical's levels, numbered from the commonest down."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Columns, Ints, Levels
from ml4_assets.steps.vocabulary import Vocabulary

UNSEEN = -1
"""The rank of a level that training never saw."""


@stored("ranks")
@dataclass(frozen=True, eq=False)
class Ranks:
    """Missing is a level like any other."""

    vocabulary: Vocabulary
    table: Ints

    @classmethod
    def learn(cls, column: Levels, *, by_frequency: bool = True) -> Self:
        vocabulary = Vocabulary(column)
        positions = vocabulary.locate(column)
        counts = np.bincount(positions, minlength=vocabulary.size)
        if by_frequency:
            # Ties go to the level met first, so that renaming the levels changes no rank.
            first_row = np.full(vocabulary.size, len(positions))
            np.minimum.at(first_row, positions, np.arange(len(positions)))
            order = np.lexsort((first_row, -counts))
        else:
            order = np.append(np.argsort(vocabulary.keys), [vocabulary.missing, vocabulary.unseen])
        return cls(vocabulary, np.where(counts > 0, np.argsort(order), UNSEEN))

    def of(self, column: Levels) -> Ints:
        return self.table[self.vocabulary.locate(column)]


def ranks_of(known: Mapping[str, Ranks], columns: Columns) -> Ints:
    """Return columns by rows."""
    found: list[int] | list[Ints]
    if columns.n_rows == 1:
        found = [r.table.item(r.vocabulary.position(columns[c].first)) for c, r in known.items()]
    else:
        found = [ranks.of(columns[name]) for name, ranks in known.items()]
    return np.array(found, np.intp).reshape(len(known), columns.n_rows)
