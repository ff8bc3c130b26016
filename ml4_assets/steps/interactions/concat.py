"""Joint categories."""

from dataclasses import dataclass

from ml4_assets.columns import Columns
from ml4_assets.columns.arrays import Level
from ml4_assets.columns.values import to_levels
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.joint import Joint, as_part, escaped, joined

_MANY_ROWS = 1_000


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
        if columns.n_rows == 1:
            spelled = {name: escaped(to_levels(c).first) for name, c in columns.items()}.__getitem__
            return {"$".join(names): Level("$".join(map(spelled, names))) for names in self.pairs}
        parts = {name: as_part(to_levels(column)) for name, column in columns.items()}
        join = Joint if columns.n_rows > _MANY_ROWS else joined
        return {"$".join(names): join([parts[name] for name in names]) for names in self.pairs}
