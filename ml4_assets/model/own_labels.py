"""Class labels that are more than text or numbers, such as the intervals of `pd.cut`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ml4_assets.archive import stored
from ml4_assets.columns.labels import class_codes, read_labels
from ml4_assets.columns.values import Raw, distinct
from ml4_assets.config.data import Label

# How to rebuild each kind from plain parts. A kind that is not here, such as an enum, is the
# user's own until the model is saved, and its text after.
_KINDS: dict[str, Any] = {
    "interval": pd.Interval,
    "period": pd.Period,
    "timestamp": lambda text, zone: pd.Timestamp(text, tz=zone),
    "duration": pd.Timedelta,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "decimal": Decimal,
    "tuple": lambda *items: items,
}


@stored("own_labels")
@dataclass(frozen=True, eq=False)
class OwnLabels:
    """The user's object for each class, where the recipe holds its text."""

    parts: tuple[Any, ...]

    @classmethod
    def of(cls, target: Raw, classes: Sequence[Label]) -> Self | None:
        cells = np.fromiter(distinct(target)[1], dtype=object)
        found = dict(zip(class_codes(read_labels(cells), classes).tolist(), cells, strict=True))
        found = {code: cell for code, cell in found.items() if code >= 0 and not _is_plain(cell)}
        if not found:
            return None
        labels = [found.get(code, label) for code, label in enumerate(classes)]
        own = cls(tuple(map(_parts, labels)))
        vars(own)["labels"] = tuple(labels)
        return own

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        return tuple(map(_rebuilt, self.parts))


def _is_plain(cell: object) -> bool:
    kind = cell.dtype.kind if isinstance(cell, np.generic) else type(cell)
    return kind in (str, int, float, bool, *"biufU")


def _parts(label: Any) -> Any:
    """Return a plain value as it is, and any other as a list of its kind and parts."""
    match label:
        case pd.Interval():
            return ["interval", _parts(label.left), _parts(label.right), label.closed]
        case pd.Period():
            return ["period", str(label), label.freqstr]
        case datetime() | np.datetime64():
            zone = getattr(tz := pd.Timestamp(label).tz, "key", getattr(tz, "zone", None))
            return ["timestamp", pd.Timestamp(label).isoformat(), zone]
        case timedelta() | np.timedelta64():
            return ["duration", pd.Timedelta(label).value]
        case date() | time() | Decimal():
            return [type(label).__name__.lower(), str(label)]
        case tuple():
            return ["tuple", *map(_parts, label)]
        case np.generic():
            return label.item()
        case None | bool() | int() | float() | str() | bytes():
            return label
    return str(label)


def _rebuilt(parts: Any) -> Any:
    return _KINDS[parts[0]](*map(_rebuilt, parts[1:])) if isinstance(parts, list) else parts
