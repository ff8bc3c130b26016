"""What the choice of an encoding needs to know about each categorical."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Ints, Strings
from ml4_assets.columns.values import to_levels, to_numbers
from ml4_assets.errors import InputError, near_matches, quoted
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.steps.encoders.cat_impute import FILLER
from ml4_assets.steps.encoders.ordinal import natural_order
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.registry import build

# The categories that these steps make reach a model through their twins alone.
_TWINS_ONLY = ("clustering", "interactions.bin", "interactions.concat")
_LONGEST_SCALE = 50


@dataclass(frozen=True, eq=False)
class Categorical:
    name: str
    counts: Ints
    """The rows of each level in the planning sample, missing being one."""
    ranks: dict[str, int]
    """The declared or recognised order. Empty if there is none."""
    spells_numbers: bool
    """There are three levels or more, and each is a number."""
    twins: set[str]
    """The codes of the twins that every family gets."""

    def most_levels(self, n_rows: int) -> int:
        """Bound the whole table's levels: each seen once in the sample may stand for several."""
        singletons = np.count_nonzero(self.counts == 1)
        return len(self.counts) + int(singletons * (n_rows / self.counts.sum() - 1))


def categoricals(draft: Draft) -> list[Categorical]:
    """Describe the declared categoricals and the parsers' outputs, where they vary."""
    derived = {o.name for step in draft.steps if step.kind in _TWINS_ONLY for o in step.outputs}
    names = sorted(set(draft.of_kind(Kind.CATEGORY)) - derived - {draft.cfg.split.time_column})
    _check_named_columns(draft, names)
    twins = [build(s) for s in draft.steps if s.kind == TargetEncode.kind and not s.families]
    # A tree's thresholds would give away account numbers.
    secret = draft.cfg.data.account_columns()
    found = []
    for name, levels in draft.sample(names).items():
        column = levels.compact()
        counts, values = np.bincount(column.codes + 1), column.values[column.values != FILLER]
        if np.count_nonzero(counts) > 1:
            found.append(
                Categorical(
                    name=name,
                    counts=counts[counts > 0],
                    ranks=_ranks(name, values, draft.cfg.encoding.ordinal_orders.get(name)),
                    spells_numbers=name not in secret and _spells_numbers(values),
                    twins={
                        code
                        for step in twins
                        if isinstance(step, TargetEncode) and name in step.columns
                        for code in step.encoders
                    },
                )
            )
    return found


def _spells_numbers(values: Strings) -> bool:
    # A few values are enough to rule out nearly every column of words.
    return len(values) > 2 and all(np.isfinite(to_numbers(v)).all() for v in (values[:8], values))


def _ranks(name: str, values: Strings, declared: list[str] | None) -> dict[str, int]:
    if declared is None:
        return (len(values) <= _LONGEST_SCALE and natural_order(values)) or {}
    # Spelled as cells are, so that a declared 1.0 meets the level 1.
    order = to_levels(np.array(declared, dtype=object)).values
    if not set(order) & set(values):
        raise InputError(
            f"encoding.ordinal_orders lists none of the levels of {name!r}, which are "
            f"{quoted(values)}. Spell them as the table does."
        )
    return {level: rank for rank, level in enumerate(order)}


def _check_named_columns(draft: Draft, known: list[str]) -> None:
    cfg = draft.cfg
    # A column that selection dropped is no mistake, nor is what would have been parsed from it.
    gone = {*cfg.data.string_columns(), *cfg.data.drop_columns} - set(known)
    unread = {*cfg.input_columns(), *cfg.data.drop_columns} - set(draft.survivors)
    stems = tuple(f"{name}_" for name in unread)
    named = {*cfg.encoding.overrides, *cfg.encoding.ordinal_orders} - {*known, *gone}
    if strays := sorted(name for name in named if not name.startswith(stems)):
        raise InputError(
            f"The encoding section names {quoted(strays)}, but the categorical columns are "
            f"{quoted(known) or 'none'}. "
            + (near_matches(strays, known) or "Correct the name, or list it in data.cat_features.")
        )
