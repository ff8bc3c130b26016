"""Levels that have an order."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ml4_assets.ingest.columns import Columns
from ml4_assets.ingest.values import to_numbers
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced

# Lowest first. The spellings of one rung are joined by "|".
SCALES = {
    "size": "xxs, xs|extra small|x small, s|small, m|medium, l|large, xl|extra large|x large, "
    "xxl|2xl, xxxl|3xl",
    "frequency": "never, rarely|seldom, sometimes|occasionally, often|frequently, "
    "very often|usually, always",
    "agreement": "strongly disagree, disagree, somewhat disagree, "
    "neutral|neither agree nor disagree, somewhat agree, agree, strongly agree",
    "quality": "very poor, poor, fair|average, good, very good, excellent",
    "priority": "very low, low, medium|moderate, high, very high, critical",
}
_SEPARATORS = re.compile(r"[\s_-]+")


def natural_order(levels: Iterable[str]) -> dict[str, int] | None:
    """Return the ranks of a common scale that holds every level, if there is one."""
    plain = set(map(_plain, levels))
    for scale in SCALES.values():
        rungs = enumerate(scale.split(", "))
        ranks = {spelling: rank for rank, rung in rungs for spelling in rung.split("|")}
        if len(plain) > 1 and plain <= ranks.keys():
            return ranks
    return None


def _plain(level: str) -> str:
    return _SEPARATORS.sub(" ", level.casefold())


@dataclass(kw_only=True)
class OrdinalEncode(LabelFreeStep):
    """`<COL>_ORD`: the level's rank in the column's order, or the number that the level spells."""

    kind = "ordinal_encode"
    leakage = Leakage.UNSUPERVISED_FITTED
    loci = (Locus.FOLD_LOCAL,)

    ranks: dict[str, dict[str, int]] = field(default_factory=dict)
    numeric: tuple[str, ...] = ()
    unknown_value: int = -1

    def outputs(self) -> list[Output]:
        return [Output(name=f"{c}_ORD", sources=(c,)) for c in (*self.ranks, *self.numeric)]

    def fit(self, columns: Columns) -> None:
        for name in self.ranks:
            if strays := self._ranks(name, columns[name].compact().values).count(
                self.unknown_value
            ):
                self.degrade(
                    f"{strays} of the levels of {name!r} have no rank; list every level in "
                    "encoding.ordinal_orders",
                    [f"{name}_ORD"],
                )

    def transform(self, columns: Columns) -> Produced:
        produced = {}
        for name in self.ranks:
            column = columns.levels(name)
            produced[f"{name}_ORD"] = column.numbers(self._ranks(name, column.values))
        for name in self.numeric:
            produced[f"{name}_ORD"] = to_numbers(columns.levels(name).compact())
        return produced

    def _ranks(self, name: str, levels: Iterable[str]) -> list[int]:
        find = self.ranks[name].get
        return [find(level, find(_plain(level), self.unknown_value)) for level in levels]
