"""Cells that hold an object: JSON, a dict or a struct."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass

from ml4_assets.columns import Column, Columns, Strings, finite
from ml4_assets.columns.cells import level, number
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.text.bags import once_per_column

_LONGEST = 100_000
_DEEPEST = 4


@dataclass(kw_only=True)
class Fields(LabelFreeStep):
    """`<COL>.<key>`, and `<COL>.<key>.<key>` for an object within. An absent key is missing."""

    kind = "stateless.fields"
    leakage = Leakage.ROW_LOCAL

    column: str
    numbers: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()

    def outputs(self) -> list[Output]:
        return [
            Output(name=f"{self.column}.{key}", sources=(self.column,), kind=kind)
            for kind, keys in ((Kind.NUMBER, self.numbers), (Kind.CATEGORY, self.categories))
            for key in keys
        ]

    def transform(self, columns: Columns) -> Produced:
        column, produced = columns.levels(self.column), dict[str, Column]()
        objects = objects_of(column.values)
        for key in self.numbers:
            numbers = column.numbers([number(found.get(key)) for found in objects])
            produced[f"{self.column}.{key}"] = finite(numbers)
        for key in self.categories:
            produced[f"{self.column}.{key}"] = column.relabel(level(o.get(key)) for o in objects)
        return produced


@once_per_column
def objects_of(values: Strings) -> list[dict[str, object]]:
    """Read each text as JSON or as Python writes a dict. Anything else has no keys."""
    return [_flat(_parsed(text), _DEEPEST) for text in values]


def _parsed(text: str) -> object:
    for parse in (json.loads, ast.literal_eval) if text[:1] == "{" and len(text) < _LONGEST else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return None


def _flat(parsed: object, depth: int) -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in parsed.items() if isinstance(parsed, dict) and depth else ():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in _flat(value, depth - 1).items()}
        elif value is not None:
            flat[str(key)] = value
    return flat
