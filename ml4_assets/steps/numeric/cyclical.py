"""Numbers that wrap around."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns, Floats
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced


@dataclass(kw_only=True)
class Cyclical(LabelFreeStep):
    """`<NUM>_SIN` and `<NUM>_COS`: the number's place on a circle of its period."""

    kind = "cyclical"
    leakage = Leakage.ROW_LOCAL

    periods: dict[str, float]

    def outputs(self) -> list[Output]:
        return [
            Output(name=f"{name}_{wave}", sources=(name,))
            for name in self.periods
            for wave in ("SIN", "COS")
        ]

    def transform(self, columns: Columns) -> Produced:
        produced: dict[str, Floats] = {}
        for name, period in self.periods.items():
            angles = columns.numbers(name) * (2 * np.pi / period)
            produced |= {f"{name}_SIN": np.sin(angles), f"{name}_COS": np.cos(angles)}
        return produced
