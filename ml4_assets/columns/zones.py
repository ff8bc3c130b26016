"""Times with a zone. They are ordered by the instant, and have calendar parts by the local clock.

A column's *zone* is one of three things:
    a name such as `Europe/Berlin`   every time is put on that clock
    an offset such as `+01:00`       each time keeps its own offset, and one that has none gets this
    `mixed`                          each time keeps its own offset, and one that has none is lost
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Moments = NDArray[np.datetime64]
Minutes = NDArray[np.float64]

MIXED = "mixed"
_NAMED_OFFSETS = (
    "-10:00 HST, -09:00 AKST, -08:00 PST AKDT, -07:00 PDT MST, -06:00 MDT CST, -05:00 CDT EST, "
    "-04:00 EDT AST, -03:00 ADT BRT, +00:00 WET, +01:00 CET BST WEST WAT, +02:00 CEST EET SAST, "
    "+03:00 EEST EAT, +05:30 IST, +08:00 HKT SGT AWST, +09:00 JST KST, +10:00 AEST, +11:00 AEDT, "
    "+12:00 NZST, +13:00 NZDT"
)
ABBREVIATIONS = {
    name: offset for offset, *names in map(str.split, _NAMED_OFFSETS.split(",")) for name in names
}
"""Some of these name other zones too. The local clock is right whichever is meant."""
_MINUTE = np.timedelta64(60_000_000, "us")


class ZonedTimes(np.ndarray[Any, np.dtype[np.datetime64]]):
    """Instants in UTC, like any `Times`, whose slices carry each row's offset along."""

    offsets: Minutes | None = None
    """The minutes by which the local clock is ahead of UTC."""

    @classmethod
    def of(cls, instants: Moments, offsets: Minutes) -> "ZonedTimes":
        times = instants.view(cls)
        times.offsets = offsets
        return times

    def __getitem__(self, rows: Any) -> Any:
        taken = np.asarray(self)[rows]
        if self.offsets is None or not isinstance(taken, np.ndarray):
            return taken
        return ZonedTimes.of(taken, self.offsets[rows])

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from times is a plain array."""
        return array[()] if return_scalar else np.asarray(array)


def offsets_of(column: object) -> Minutes | None:
    return column.offsets if isinstance(column, ZonedTimes) else None


def offset_name(name: str) -> str:
    """Name the column that holds a date column's offsets in a frame of typed rows."""
    return f"{name} (minutes ahead of UTC)"


def local(times: Moments) -> Moments:
    """Return what the local clock showed."""
    offsets = offsets_of(times)
    return np.asarray(times) if offsets is None else np.asarray(times + offsets * _MINUTE)


def in_zone(times: Moments, stated: Minutes, zone: str) -> ZonedTimes:
    """Place times in ``zone``. Each is in UTC if an offset was ``stated``, and else is local."""
    unstated = np.isnan(stated)
    if unstated.any():
        times = np.where(unstated, _instants(times, zone), times)
    if zone == MIXED:
        return ZonedTimes.of(times, stated)
    clock = pd.DatetimeIndex(times).tz_localize("UTC").tz_convert(zone).tz_localize(None)
    offsets = minutes_between(clock.to_numpy(), times)
    return ZonedTimes.of(times, np.where(unstated, offsets, stated) if zone[0] in "+-" else offsets)


def minutes_between(clock: Moments, instants: Moments) -> Minutes:
    return np.asarray((clock - instants) / _MINUTE)


def spelled_offset(minutes: float) -> str:
    """Write an offset as a zone: 330 gives `+05:30`."""
    hours, rest = divmod(abs(round(minutes)), 60)
    return f"{'-' if minutes < 0 else '+'}{hours:02}:{rest:02}" if minutes else "UTC"


def _instants(clock: Moments, zone: str) -> Moments | np.datetime64:
    if zone == MIXED:
        return np.datetime64("NaT")
    # The hour that comes twice in autumn is taken for the first.
    placed = pd.DatetimeIndex(clock).tz_localize(zone, np.ones(len(clock), bool), "shift_forward")
    return np.asarray(placed.values)
