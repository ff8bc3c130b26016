"""Joint categories."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ml4_assets.ingest.columns import Columns, Levels, Strings
from ml4_assets.ingest.values import to_levels
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced


@dataclass(kw_only=True)
class Concat(LabelFreeStep):
    """`<A>$<B>`: one level per combination, in which a missing operand is a value."""

    kind = "interactions.concat"
    leakage = Leakage.ROW_LOCAL

    pairs: tuple[tuple[str, str], ...]

    def outputs(self) -> list[Output]:
        return [
            Output(name="$".join(pair), sources=pair, kind=Kind.CATEGORY) for pair in self.pairs
        ]

    def transform(self, columns: Columns) -> Produced:
        operands = {name: to_levels(column) for name, column in columns.items()}
        spelled = {name: _escaped(column) for name, column in operands.items()}
        produced = {}
        for left, right in self.pairs:
            width = len(spelled[right])
            joint = (operands[left].codes + 1).astype(np.int64) * width + operands[right].codes + 1
            codes, distinct = pd.factorize(joint) if len(joint) > 1 else (joint * 0, joint)
            values = spelled[left][distinct // width] + "$" + spelled[right][distinct % width]
            produced[f"{left}${right}"] = Levels(codes.astype(np.int32), values)
        return produced


def _escaped(column: Levels) -> Strings:
    """Spell missing, then each value, so that no two combinations join to the same string."""
    values = [value.replace("\\", "\\\\").replace("$", "\\$") for value in column.values]
    return np.array(["", *values], dtype=object)
