"""Skewed numbers, made more symmetric."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns, Floats, finite
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.bins import ordered_numbers, sketch_of

_SKETCH = 10_000


@dataclass(kw_only=True)
class Power(LabelFreeStep):
    """`<NUM>_POW`: the standardised Yeo-Johnson transform, at its likeliest exponent."""

    kind = "power"
    leakage = Leakage.UNSUPERVISED_FITTED

    columns: tuple[str, ...]

    def outputs(self) -> list[Output]:
        return [Output(name=f"{name}_POW", sources=(name,)) for name in self.columns]

    def fit(self, columns: Columns) -> None:
        from scipy.stats import yeojohnson_normmax

        self.shapes_ = dict.fromkeys(self.columns, (0.0, 1.0, 0.0, 1.0))
        """Each column's origin and exponent, then the mean and deviation of the result."""
        for name in self.columns:
            sketch = sketch_of(ordered_numbers(columns[name]), _SKETCH)
            if not len(sketch) or sketch[0] == sketch[-1]:
                continue
            # Far from zero, a strong exponent rounds values together. Those are centred first.
            for origin in (0.0, float(np.median(sketch))):
                exponent = float(yeojohnson_normmax(sketch - origin))
                bent = _yeo_johnson(sketch - origin, exponent)
                if bent.std() > 1e-7 * abs(bent.mean()):
                    self.shapes_[name] = origin, exponent, float(bent.mean()), float(bent.std())
                    break

    def transform(self, columns: Columns) -> Produced:
        return {
            f"{name}_POW": finite((_yeo_johnson(columns[name] - origin, exponent) - mean) / spread)
            for name, (origin, exponent, mean, spread) in self.shapes_.items()
        }


def _yeo_johnson(numbers: Floats, exponent: float) -> Floats:
    from scipy.special import boxcox1p  # scipy.stats is too slow to import for scoring

    sizes = boxcox1p(np.abs(numbers), np.where(numbers < 0, 2 - exponent, exponent))
    bent: Floats = np.copysign(sizes, numbers)
    return bent
