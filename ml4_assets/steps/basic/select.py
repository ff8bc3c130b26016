"""A drop list, as a step, so that it is fingerprinted and replayed with the rest."""

from dataclasses import dataclass

from ml4_assets.columns import Columns
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced


@dataclass(kw_only=True)
class Select(LabelFreeStep):
    """Removes columns. One that does not exist is ignored."""

    kind = "select"
    leakage = Leakage.ROW_LOCAL
    loci = (Locus.GLOBAL, Locus.FOLD_LOCAL)

    drop: tuple[str, ...]

    def outputs(self) -> list[Output]:
        return []

    def dropped_names(self) -> tuple[str, ...]:
        return self.drop

    def transform(self, columns: Columns) -> Produced:
        return {}
