"""Joint categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns, Ints, Levels, Strings
from ml4_assets.columns.values import to_levels
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced


@dataclass(kw_only=True)
class Concat(LabelFreeStep):
    """`<A>$<B>`, `<A>$<B>$<C>`: a level per combination, in which a missing operand is a value."""

    kind = "interactions.concat"
    leakage = Leakage.ROW_LOCAL

    pairs: tuple[tuple[str, ...], ...]
    """Each is two categoricals or more."""

    def outputs(self) -> list[Output]:
        return [
            Output(name="$".join(pair), sources=pair, kind=Kind.CATEGORY) for pair in self.pairs
        ]

    def transform(self, columns: Columns) -> Produced:
        operands = {name: to_levels(column) for name, column in columns.items()}
        spelled = {name: _escaped(column) for name, column in operands.items()}
        produced = {}
        for names in self.pairs:
            codes, rows = joint_codes([operands[name] for name in names])
            parts = [spelled[name][operands[name].codes[rows]].tolist() for name in names]
            values = np.array(list(map("$".join, zip(*parts, strict=True))), dtype=object)
            produced["$".join(names)] = Levels(codes, values)
        return produced


def joint_codes(operands: Sequence[Levels]) -> tuple[Ints, Ints]:
    """Number the combinations that occur, and give a row of each."""
    n_rows = len(operands[0])
    if n_rows <= 1:
        return (only := np.arange(n_rows, dtype=np.int32)), only
    codes = operands[0].codes.astype(np.int64)
    for operand in operands[1:]:
        codes, distinct = pd.factorize(codes * (len(operand.values) + 1) + operand.codes)
    rows = np.empty(len(distinct), dtype=np.intp)
    rows[codes] = np.arange(n_rows)
    return codes.astype(np.int32), rows


def _escaped(column: Levels) -> Strings:
    """Spell each value, then missing, so that no two combinations join to the same string."""
    values = [value.replace("\\", "\\\\").replace("$", "\\$") for value in column.values]
    return np.array([*values, ""], dtype=object)
