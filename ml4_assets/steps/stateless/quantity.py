"""The number in a level such as `12.5 kg`, `$1.2M`, `<0.5`, `18-24` or `(10, 20]`."""

import math
import re
from dataclasses import dataclass

from ml4_assets.columns import Columns, finite
from ml4_assets.columns.cells import CURRENCIES, number
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced

_AMOUNT = r"\d{1,9}(?:[.,]\d{1,17}){0,3}"
_TIMES = {"k": 1e3, "K": 1e3, "thousand": 1e3, "M": 1e6, "million": 1e6}
_TIMES |= {"B": 1e9, "bn": 1e9, "billion": 1e9}
_SCALED = rf"({_AMOUNT})(?: ?({'|'.join(_TIMES)}|m)\b)?"
_QUANTITY = re.compile(
    rf"[<>≤≥=~≈(\[ {CURRENCIES}]{{0,4}}(-?){_SCALED}"
    rf"(?:(?:, | ?[-–] ?| to )[-{CURRENCIES}]?{_SCALED})?\D{{0,20}}"
)


def quantity(level: str) -> float:
    """Return a level's number, or the lower end of its range. NaN if it has none."""
    if not (found := _QUANTITY.fullmatch(level)):
        return math.nan
    sign, low, times, high, high_times = found.groups("")
    if not times and _amount(low) <= _amount(high):  # as in `10-20k`
        times = high_times
    if times == "m" and any(currency in level for currency in CURRENCIES):  # and not metres
        times = "M"
    return _amount(sign + low) * _TIMES.get(times, 1)


def _amount(text: str) -> float:
    return number(text, ",") if math.isnan(amount := number(text)) else amount


@dataclass(kw_only=True)
class Quantity(LabelFreeStep):
    """`<COL>_NUMBER`. Units are not converted."""

    kind = "stateless.quantity"
    leakage = Leakage.ROW_LOCAL

    column: str

    def outputs(self) -> list[Output]:
        return [Output(name=f"{self.column}_NUMBER", sources=(self.column,))]

    def transform(self, columns: Columns) -> Produced:
        column = columns.levels(self.column).compact()
        numbers = column.numbers(list(map(quantity, column.values.tolist())))
        return {f"{self.column}_NUMBER": finite(numbers)}
