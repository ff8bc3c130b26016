"""What the parsers share: read each distinct value once, and spread its fields over the rows."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, get_args, get_type_hints

from ml4_assets.columns import Column, Columns
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced

Record = tuple[object, ...]
Schema = dict[str, Kind]

remembered = lru_cache(maxsize=2**16)
"""Caches a parser, since a fit reads the same values to plan, to check, and for each model."""


def schema_of(*records: type) -> Schema:
    """Name the fields of named tuples, in order. A field that holds a string is a category."""
    return {
        name.upper(): Kind.CATEGORY if str in (hint, *get_args(hint)) else Kind.NUMBER
        for record in records
        for name, hint in get_type_hints(record).items()
    }


def plain(value: str) -> str:
    """Undo full-width forms and odd spaces, and remove invisible characters."""
    if value.isascii():
        return value.strip()
    normal = unicodedata.normalize("NFKC", value)
    return "".join(c for c in normal if unicodedata.category(c) not in ("Cf", "Cs")).strip()


def folded(value: str) -> str:
    """Remove case and accents."""
    if value.isascii():
        return value.lower()
    parts = unicodedata.normalize("NFD", value.casefold())
    return unicodedata.normalize("NFC", "".join(c for c in parts if not "\u0300" <= c <= "\u036f"))


@dataclass(kw_only=True)
class Parser(LabelFreeStep):
    """Gives `<COL>_<FIELD>` for the fields of a record. A malformed value has only `_IS_VALID`."""

    leakage = Leakage.ROW_LOCAL
    schema: ClassVar[Schema]
    read: ClassVar[Callable[..., Record]]
    """Gives one value's fields, in the order of ``schema``."""

    column: str
    omit: tuple[str, ...] = ()

    def arguments(self) -> tuple[object, ...]:
        """Return what ``read`` takes after the value."""
        return ()

    def name_of(self, field: str) -> str:
        return f"{self.column}_{field}"

    def outputs(self) -> list[Output]:
        return [
            Output(name=self.name_of(field), sources=(self.column,), kind=kind)
            for field, kind in self.schema.items()
            if field not in self.omit
        ]

    def transform(self, columns: Columns) -> Produced:
        cells = columns.levels(self.column).compact()
        arguments = self.arguments()
        records = [self.read(plain(value), *arguments) for value in cells.values.tolist()]
        fields = zip(*records, strict=True) if records else [()] * len(self.schema)
        produced: dict[str, Column] = {}
        for (field, kind), values in zip(self.schema.items(), fields, strict=True):
            if field not in self.omit:
                spread = cells.relabel if kind is Kind.CATEGORY else cells.numbers
                produced[self.name_of(field)] = spread(values)
        return produced
