"""Recognise durations, vectors, objects, quantities and time zones from the shape of cells."""

import math
import re
from collections import Counter
from datetime import timedelta
from typing import Literal

import numpy as np
import pandas as pd

from ml4_assets.columns import Floats, Strings
from ml4_assets.columns.cells import COUNTED_TIMES, is_placeholder, level
from ml4_assets.columns.durations import CLOCK, duration, is_duration
from ml4_assets.columns.values import Raw, each_number, to_levels, to_times, utc_offsets
from ml4_assets.columns.zones import MIXED, spelled_offset
from ml4_assets.config.data import zone_names
from ml4_assets.errors import InputError
from ml4_assets.planning.roles.text import category_role, text_roles
from ml4_assets.steps.numeric.vector import vectors_of
from ml4_assets.steps.stateless.fields import objects_of
from ml4_assets.steps.stateless.quantity import quantity

_SAMPLE = 500
_NEARLY_ALL = 0.95
# The encodings of so few levels say all that their numbers could.
_FEW_LEVELS = 20
_SHORT_VECTOR = 4
# Bare, a comma or a space may be grouping digits. `(0, 5]` is an interval.
_LIST = re.compile(
    r"\[.*\]|\w*\(.*\)|\{.*\}|.*[|;].*|.*\d\.\d+[, ]+-?\d+\.\d.*|.*,.*,.*|.*, .*", re.DOTALL
)
_INTERVAL = re.compile(r"\([^,]*,[^,]*\]|\[[^,]*,[^,]*\)")


def clock_format(raw: Raw) -> Literal["h:mm", "m:ss"] | None:
    """Return how a column of times of day or of durations is written, else ``None``."""
    if pd.api.types.is_numeric_dtype(raw):
        return None
    cells = _some_cells(raw)
    texts = [level(cell) or "" for cell in cells if not isinstance(cell, timedelta)]
    unsure = [text for text in texts if not is_duration(text)]
    strays = [text for text in unsure if duration(text, "h:mm") is None]
    if 2 * len(unsure) >= len(cells) or len(strays) > (1 - _NEARLY_ALL) * len(cells):
        return None
    clocks = filter(None, map(CLOCK.fullmatch, texts))
    return "m:ss" if any(int(c["first"]) > 24 and not c["third"] for c in clocks) else "h:mm"


def vector_roles(name: str, raw: Raw) -> list[str]:
    """Return the lists of ``DataConfig`` that a column belongs in, if its cells hold vectors."""
    if getattr(raw.dtype, "kind", "O") in "biufmM":
        return []
    texts = [level(cell) or "" for cell in _some_cells(raw, _SAMPLE // 5)]
    listed = [text for text in texts if _LIST.fullmatch(text) and not _INTERVAL.fullmatch(text)]
    if 2 * len(listed) <= len(texts):
        return []
    vectors = vectors_of(np.array([text for text in texts if text.strip("[]{}")], dtype=object))
    if not vectors or np.mean([len(vector) > 0 for vector in vectors]) < _NEARLY_ALL:
        return []
    if any(" ... " in " ".join(text.split()) for text in listed):
        raise InputError(
            f"The lists in column {name!r} were cut short with '...' when they were written. "
            "Save them with .tolist() or as Parquet, or list the column in data.drop_columns."
        )
    if np.any(np.concatenate(vectors) % 1 > 0):
        # A short one, such as a place, may recur.
        short = max(map(len, vectors)) <= _SHORT_VECTOR
        return [*(category_role(to_levels(raw)) if short else ()), "vector_domain"]
    # Whole numbers may be tags, such as the products in a basket, and are if lengths vary.
    others = text_roles(to_levels(raw))
    others = others if "mt_domain" in others else category_role(to_levels(raw))
    return [*others, "vector_domain"] if usual_length(vectors) else []


def holds_objects(values: Strings) -> bool:
    objects = objects_of(values[:: len(values) // _SAMPLE + 1])
    return 2 * sum(map(bool, objects)) > len(objects)


def holds_quantities(values: Strings) -> bool:
    """Tell whether many levels are each a number with a unit, a bound or a range."""
    some = values[:: len(values) // _SAMPLE + 1].tolist()
    # Bare digits that were not taken for numbers are codes, such as `007`.
    if len(some) <= _FEW_LEVELS or not np.isnan(each_number(some, ".")).any():
        return False
    return bool(np.mean([math.isnan(quantity(value)) for value in some]) < 0.1)


def usual_length(vectors: list[Floats]) -> int | None:
    """Return the length that nearly all vectors have, if there is one."""
    lengths = Counter(len(vector) for vector in vectors if len(vector))
    return next((n for n, count in lengths.items() if count >= _NEARLY_ALL * lengths.total()), None)


def time_zone(raw: Raw, date_format: str | None) -> tuple[str | None, bool]:
    """Return the zone of some dates, as `columns.zones` has it, and whether any has none."""
    if date_format in COUNTED_TIMES:
        return None, False
    offsets = utc_offsets(raw, date_format)
    if not (found := Counter(offsets[~np.isnan(offsets)].tolist())):
        return None, True
    zone = str(getattr(getattr(raw.dtype, "pyarrow_dtype", raw.dtype), "tz", ""))
    # dateutil writes the path of the zone's file.
    if (name := zone.rpartition("zoneinfo/")[2].removesuffix("')")) in zone_names():
        return name, False
    unstated = bool(found.total() < np.count_nonzero(~np.isnat(to_times(raw, date_format))))
    usual = found.most_common(1)[0][0]
    if len(found) == 1:
        return spelled_offset(usual), unstated
    return (spelled_offset(usual).replace("UTC", "+00:00") if unstated else MIXED), unstated


def _some_cells(raw: Raw, most: int = _SAMPLE) -> list[object]:
    present = raw[~pd.isna(raw)]
    return [cell for cell in present[:: len(present) // most + 1] if not is_placeholder(cell)]
