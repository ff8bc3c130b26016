"""Columns for what is inside a cell: a date's parts, a vector's numbers, an object's fields."""

import math
from collections import defaultdict

import numpy as np

from ml4_assets.columns import Levels, Strings
from ml4_assets.columns.cells import level, number
from ml4_assets.columns.zones import local
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.roles.domains import account_role
from ml4_assets.planning.roles.shapes import usual_length
from ml4_assets.recipe import Kind
from ml4_assets.steps.numeric.vector import Vector, vectors_of
from ml4_assets.steps.stateless.fields import Fields, objects_of
from ml4_assets.steps.stateless.quantity import Quantity
from ml4_assets.steps.stateless.time import PARTS, Calendar
from ml4_assets.steps.text.block import some_values

_VALUES = 1_000
_MOST_FIELDS = 100
_RARE_FIELD = 0.01


def plan_calendar(draft: Draft) -> None:
    country, subdivision = draft.cfg.domains.holiday_country, draft.cfg.domains.holiday_subdivision
    for name in draft.of_kind(Kind.TIME):
        times = local(draft.sample([name]).times(name))
        present = times[~np.isnat(times)]
        parts = tuple(part for part in PARTS if len(np.unique(PARTS[part](present))) > 1)
        if parts:
            step = Calendar(column=name, parts=parts, country=country, subdivision=subdivision)
            draft.add(step, f"The parts of {name!r} that vary.")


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
