"""Raw cells to the declared types."""

from dataclasses import dataclass, field

from ml4_assets.columns import Column, Columns
from ml4_assets.columns.values import to_levels, to_numbers, to_times
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced


class Cleaned(Columns):
    """What a chain's `Clean` step has already typed. Given these again, it has nothing to do."""

    __slots__ = ()


@dataclass(kw_only=True)
class Clean(LabelFreeStep):
    """Types each declared column. Blanks, infinities and unreadable cells become missing."""

    kind = "clean"
    leakage = Leakage.ROW_LOCAL

    numbers: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    decimal_marks: dict[str, str] = field(default_factory=dict)
    date_formats: dict[str, str] = field(default_factory=dict)
    time_zones: tuple[tuple[str, str], ...] = ()

    def outputs(self) -> list[Output]:
        kinds = {
            Kind.NUMBER: self.numbers,
            Kind.CATEGORY: self.categories,
            Kind.TEXT: self.texts,
            Kind.TIME: self.dates,
        }
        return [
            Output(name=name, sources=(name,), kind=kind) for kind in kinds for name in kinds[kind]
        ]

    def input_names(self) -> list[str]:
        return list(dict.fromkeys((*self.numbers, *self.categories, *self.texts, *self.dates)))

    def transform(self, columns: Columns) -> Produced:
        if isinstance(columns, Cleaned):
            return {}
        typed: dict[str, Column] = {}
        for name in self.numbers:
            typed[name] = to_numbers(columns[name], self.decimal_marks.get(name, "."))
        for name in (*self.categories, *self.texts):
            typed[name] = to_levels(columns[name])
        zones = dict(self.time_zones)
        for name in self.dates:
            typed[name] = to_times(columns[name], self.date_formats.get(name), zones.get(name))
        return typed
