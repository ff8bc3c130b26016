"""The point-in-time engine: each entity's instants in order, and what lies before a moment.

An *instant* is all of one entity's events at one time. They have no order among themselves, so
nothing here tells them apart. Whatever is computed at an instant comes from that entity's own
past, bit for bit: no rounding crosses from a later event, or from another entity.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml4_assets.columns import Bools, Floats, Ints

SECOND = 1e6
"""In the microseconds that times count here."""
DAY = 86_400 * SECOND

# Up to this many instants, entities are summed side by side rather than one after another.
_SHORT = 32


def clock(column: NDArray[Any]) -> Floats:
    """Return microseconds, which floats hold exactly. A plain number counts seconds."""
    if column.dtype.kind != "M":
        return np.asarray(column * SECOND)
    times = np.asarray(column).view(np.int64).astype(np.float64)
    times[np.isnat(column)] = np.nan
    return times


def in_order(entities: Ints, times: Floats) -> Ints:
    """Return the events that have an entity (not -1) and a time, by entity and then by time."""
    order = np.argsort(times, kind="stable")
    if not (placed := (entities >= 0) & ~np.isnan(times)).all():
        order = order[placed[order]]
    # Sorting plain integers, with the position in their low half, is several times quicker.
    keys = entities.take(order).astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(order), dtype=np.uint32)
    keys.sort()
    keys &= 2**32 - 1
    return order.take(keys)


def changes(ordered: NDArray[Any]) -> Bools:
    """Mark the first of each run of equal values."""
    marks = np.ones(len(ordered), dtype=bool)
    marks[1:] = ordered[1:] != ordered[:-1]
    return marks


class Timeline:
    """Gives each instant a position. An entity's positions open with an empty one, its *start*,
    so that a row with no past has somewhere to point, and no window crosses into another entity.

    A window is two positions: it holds the instants after the first, up to and with the second.
    """

    def __init__(self, entities: Ints, times: Floats, n_entities: int) -> None:
        """Take each event's entity and time, as `in_order` sorts them."""
        opens = changes(entities) | changes(times)
        self.positions: Ints = opens.cumsum() + entities
        """Each event's instant."""
        sizes = np.bincount(entities[opens], minlength=n_entities) + 1
        self.starts: Ints = np.append(0, sizes.cumsum())
        # Complex numbers sort by their real part first, so one search finds entity and time.
        self._keys = np.empty(self.starts[-1], dtype=np.complex128)
        self._keys[:] = np.arange(n_entities).repeat(sizes) + complex(0, -np.inf)
        self.entities: Floats = self._keys.real
        self.times: Floats = self._keys.imag
        self.times[self.positions] = times

    def __len__(self) -> int:
        return len(self._keys)

    def before(self, entities: Ints | Floats, moments: Floats) -> Ints:
        """Return the entity's last position strictly before each moment."""
        asked = np.empty(moments.shape, dtype=np.complex128)
        asked.real, asked.imag = entities, moments
        return self._keys.searchsorted(asked) - 1

    def back(self, positions: Ints, steps: int | Ints) -> Ints:
        """Go back some instants, but no further than the entity's start."""
        return np.asarray(np.maximum(positions - steps, self._own_starts.take(positions)))

    @cached_property
    def _own_starts(self) -> Ints:
        return self.starts[:-1].repeat(np.diff(self.starts))

    def total(self, values: Floats | Bools | None = None) -> Floats:
        """Sum the events' values at each position. Without values, count the events."""
        if values is None or (values.dtype == bool and values.all()):
            return self._counts
        return np.bincount(self.positions, values, len(self)).astype(np.float64, copy=False)

    @cached_property
    def _counts(self) -> Floats:
        return np.bincount(self.positions, minlength=len(self)).astype(np.float64)

    @cached_property
    def _firsts(self) -> Ints:
        return np.flatnonzero(changes(self.positions))

    def mean(self, values: Floats) -> Floats:
        """Average the values present at each position."""
        present = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            return self.total(np.where(present, values, 0)) / self.total(present)

    def greatest(self, values: Floats) -> Floats:
        """Return the greatest value present at each position."""
        peaks = np.full(len(self), np.nan)
        if len(self._firsts) == len(values):
            peaks[self.positions] = values
        else:
            peaks[self.positions[self._firsts]] = np.fmax.reduceat(values, self._firsts)
        return peaks

    def accumulate(self, table: Floats) -> None:
        """Turn rows of totals into running totals, in place, starting again at each entity."""
        starts, sizes = self.starts[:-1], np.diff(self.starts)
        long = sizes > _SHORT
        for start, size in zip(starts[long].tolist(), sizes[long].tolist(), strict=True):
            own = table[:, start : start + size]
            np.add.accumulate(own, axis=1, out=own)
        starts, sizes = starts[~long], sizes[~long]
        steps = [starts[sizes > step] + step for step in range(2, sizes.max(initial=0))]
        for row in table:
            for at in steps:
                row[at] += row[at - 1]

    def latest(self, values: Floats) -> Floats:
        """Fill each position that has no value with the entity's last one."""
        held = ~np.isnan(values)
        held[self.starts[:-1]] = True
        return values.take(np.maximum.accumulate(np.where(held, np.arange(len(self)), 0)))

    def first(self, values: Floats) -> Floats:
        """Return at each position the entity's first value, if it has come yet."""
        present = ~np.isnan(values)
        seen = present.cumsum()
        seen -= seen.take(self._own_starts)
        return self.latest(np.where(present & (seen == 1), values, np.nan))

    def smooth(self, values: Floats, alpha: float, restarts: Bools | None = None) -> Floats:
        """Return the moving average of the values present, which begins anew at ``restarts``."""
        at = np.flatnonzero(~np.isnan(values))
        anew = changes(self.entities[at])
        if restarts is not None:
            anew |= restarts[at]
        averages = np.full(len(self), np.nan)
        decay = np.where(anew, 0, 1 - alpha)
        averages[at] = _carried(decay, np.where(anew, values[at], alpha * values[at]))
        return self.latest(averages)

    def fade(self, table: Floats, half_life: float) -> None:
        """Do as `accumulate`, but let each instant's part halve with every ``half_life``."""
        _carried(np.exp2(self._gaps / -half_life), table)

    @cached_property
    def _gaps(self) -> Floats:
        gaps = np.empty(len(self))
        with np.errstate(invalid="ignore"):
            gaps[1:] = self.times[1:] - self.times[:-1]
        gaps[self.starts[:-1]] = np.inf
        return gaps


def _carried(decay: Floats, level: Floats) -> Floats:
    """Turn each level, in place, into itself plus its decay times the result before it."""
    # Composing these maps over doubling spans takes a few passes.
    span = 1
    while decay.any():
        level[..., span:] += decay[span:] * level[..., :-span]
        decay[span:] *= decay[:-span]
        span *= 2
    return level


def greatest_within(table: Floats, opens: Ints, closes: Ints) -> Floats:
    """Return each row of ``table``'s greatest value in each window, or NaN if it has none there."""
    # The stretches between the windows' ends are read once, however many windows share them.
    cuts, ends = np.unique(np.array([opens, closes]), return_inverse=True)
    stretches = np.full((len(table), len(cuts)), np.nan)
    if len(cuts) > 1:
        inside = table[:, cuts[0] + 1 : cuts[-1] + 1]
        stretches[:, :-1] = np.fmax.reduceat(inside, cuts[:-1] - cuts[0], axis=1)
    peaks: Floats = np.fmax.reduceat(stretches, ends.reshape(2, -1).T.ravel(), axis=1)[:, ::2]
    peaks[:, opens == closes] = np.nan
    return peaks
