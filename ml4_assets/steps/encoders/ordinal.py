"""Levels that have an order."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ml4_assets.columns import Columns, finite
from ml4_assets.columns.arrays import finite_cell
from ml4_assets.columns.cells import number, ungrouped
from ml4_assets.columns.values import each_number
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.encoders.cat_impute import FILLER
from ml4_assets.steps.vocabulary import fold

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


def rank_levels(levels: Collection[str], ranks: dict[str, int], unknown: int = -1) -> list[int]:
    """Find each level as it is spelled, or else whatever its case and separators."""
    if not all(map(ranks.__contains__, levels)):
        ranks = {_plain(level): rank for level, rank in ranks.items()} | ranks
    return [ranks[x] if x in ranks else ranks.get(_plain(x), unknown) for x in levels]


def _plain(level: str) -> str:
    return _SEPARATORS.sub(" ", fold(level))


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
        for name, ranks in self.ranks.items():
            strays = rank_levels(set(columns[name].compact().values) - {FILLER}, ranks).count(-1)
            if strays:
                self.degrade(
                    f"{strays} of the levels of {name!r} have no rank; list every level in "
                    "encoding.ordinal_orders",
                    [f"{name}_ORD"],
                )

    def transform(self, columns: Columns) -> Produced:
        produced = {}
        for name, ranks in self.ranks.items():
            column = columns.levels(name)
            ranked = rank_levels(column.values.tolist(), ranks, self.unknown_value)
            produced[f"{name}_ORD"] = column.numbers(ranked)
        for name in self.numeric:
            column = columns.levels(name)
            if columns.n_rows == 1:
                produced[f"{name}_ORD"] = finite_cell(number(ungrouped(column.first or "")))
                continue
            if len(column.values) > len(column):  # a slice, which holds few of its values
                column = column.compact()
            spelled = each_number(list(map(ungrouped, column.values.tolist())), ".")
            produced[f"{name}_ORD"] = column.numbers(finite(spelled))
        return produced
