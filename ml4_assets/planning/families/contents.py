"""Columns for what is inside a cell: a vector's numbers, an object's fields, a level's number."""

import math
from collections import defaultdict

from ml4_assets.columns import Levels, Strings
from ml4_assets.columns.cells import level, number
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.roles.domains import account_role
from ml4_assets.planning.roles.shapes import usual_length
from ml4_assets.steps.numeric.vector import Vector, vectors_of
from ml4_assets.steps.stateless.fields import Fields, objects_of
from ml4_assets.steps.stateless.quantity import Quantity
from ml4_assets.steps.text.block import some_values

_VALUES = 1_000
_MOST_FIELDS = 100
_RARE_FIELD = 0.01


def plan_contents(draft: Draft) -> None:
    data = draft.cfg.data
    for name in draft.declared(data.vector_domain):
        length = usual_length(vectors_of(_values(draft, name)))
        reason = "The numbers of" if length else "Summaries of the lists, of many lengths, in"
        draft.add(Vector(column=name, length=length), f"{reason} {name!r}.")
    for name in draft.declared(data.json_domain):
        if (fields := _fields(name, _values(draft, name))).outputs():
            draft.add(fields, f"The fields of {name!r} that vary.")
    for name in draft.declared(data.quantity_domain):
        draft.add(Quantity(column=name), f"The levels of {name!r} hold numbers.")


def _values(draft: Draft, name: str) -> Strings:
    return some_values(draft.sample([name]).levels(name), _VALUES).strings()


def _fields(name: str, values: Strings) -> Fields:
    cells = defaultdict(list)
    for found in objects_of(values):
        for key, cell in found.items():
            cells[key].append(cell)
    numbers, categories = list[str](), list[str]()
    for key in sorted(cells, key=lambda key: (-len(cells[key]), key))[:_MOST_FIELDS]:
        levels = Levels.of(map(level, cells[key]))
        varies = len(levels.values) > 1 or len(levels) < len(values)
        common = len(levels) > _RARE_FIELD * len(values)
        if varies and common and not account_role(key, levels):
            numeric = sum(not math.isnan(number(cell)) for cell in cells[key]) > 0.95 * len(levels)
            (numbers if numeric else categories).append(key)
    return Fields(column=name, numbers=tuple(sorted(numbers)), categories=tuple(sorted(categories)))
