"""Cut rows so that no group is on both sides and training is strictly earlier."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Bools, Floats, Ints

INNER_FOLDS = 4
_FORWARD_BLOCKS = 12
# The first block of time has no earlier rows to be encoded from, so it is halved three times.
_FIRST_BLOCKS = np.array([1 / 8, 1 / 4, 1 / 2])
# The earliest share of a forward bag that is only trained on: with less, a fold says little
# about a model fitted on all rows.
_BAG_WARM_UP = 0.4


@stored("fold")
@dataclass(frozen=True, eq=False)
class Fold:
    """Row positions: those to learn from, and those to judge or encode."""

    train: Ints
    valid: Ints


@dataclass(frozen=True, eq=False)
class Isolation:
    """The keys that constrain every split of some rows.

    A cut that would leave either side empty is left out, so tiny slices get fewer folds or none.
    """

    n_rows: int
    groups: Ints | None = None
    times: Floats | None = None
    """In seconds, or in the units of a time column that is a plain number."""
    delay: float = 0
    strata: Ints | None = None
    """Classes to spread evenly over random folds."""
    seed: int = 0
    draws: Floats | None = None
    """A random number per row, or per group, that `carve` follows in place of ``seed``.

    Each is its row's own, so the rows that were set aside stay so as the table grows.
    """
    folds: Ints | None = None
    """The user's own folds. No split parts one, unless the rows hold no other."""
    held: Bools | None = None
    """The user's own holdout."""

    @property
    def policy(self) -> str:
        if self.times is None:
            return "random" if self.groups is None else "grouped"
        return "forward" if self.groups is None else "grouped_forward"

    def take(self, rows: Ints) -> "Isolation":
        return replace(
            self,
            n_rows=len(rows),
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            strata=None if self.strata is None else self.strata[rows],
            draws=None if self.draws is None else self.draws[rows],
            folds=None if self.folds is None else self.folds[rows],
            held=None if self.held is None else self.held[rows],
        )

    def carve(self, fraction: float) -> Fold | None:
        """Set a slice aside: the latest rows, whole groups or folds, or a stratified sample."""
        given = self._given_folds()
        if self.times is not None:
            cuts = self._cuts(np.array([1 - fraction]))
            if given is not None:
                starts = self._starts(given)
                shares = (self.times >= starts[:, np.newaxis]).mean(axis=1)
                cuts = starts[[np.abs(shares - fraction).argmin()]]
            folds = self._forward(cuts, INNER_FOLDS, cover=False, draws=self.draws)
        else:
            # The last of the user's folds, in the order of their names.
            keys = self if given is None else replace(self, groups=given, draws=given.astype(float))
            held = keys._positions(keys.draws) >= 1 - fraction
            folds = _whole([_fold(~held, held)])
        return folds[0] if folds else None

    def bag(self, n_folds: int) -> list[Fold]:
        """Return the folds on which models are tuned: the user's own, if there are any."""
        given = self._given_folds()
        if self.times is None:
            return _each_apart(self.blocks(n_folds) if given is None else given)
        starts = np.linspace(_BAG_WARM_UP, 1, n_folds, endpoint=False)
        cuts = self._cuts(starts) if given is None else self._starts(given)
        return self._forward(cuts, n_parts=n_folds, cover=False)

    def inner(self) -> list[Fold]:
        """Return folds that encode each training row at most once, from rows that may inform it."""
        if self.times is None:
            given = self._given_folds()
            return _each_apart(self.blocks(INNER_FOLDS) if given is None else given)
        n_blocks = _FORWARD_BLOCKS if self.groups is None else INNER_FOLDS + 1
        starts = np.linspace(0, 1, n_blocks, endpoint=False)[1:]
        if self.groups is None:
            starts = np.append(starts[0] * _FIRST_BLOCKS, starts)
        return self._forward(self._cuts(starts), n_parts=INNER_FOLDS, cover=True)

    def sample(self, most: int) -> Ints:
        """Return at most ``most`` rows, in order, with each class in proportion."""
        if self.n_rows <= most:
            return np.arange(self.n_rows)
        return np.sort(np.argpartition(replace(self, groups=None)._positions(), most)[:most])

    def blocks(self, n_blocks: int) -> Ints:
        """Give each row a block, such that blocks vary independently: spans of time, or groups."""
        if self.times is None:
            return (self._positions() * n_blocks).astype(int)
        cuts = np.quantile(self.times, np.linspace(0, 1, n_blocks + 1)[1:-1], method="higher")
        return np.searchsorted(cuts, self.times, side="right")

    def _given_folds(self) -> Ints | None:
        return self.folds if self.folds is not None and np.ptp(self.folds) else None

    def _starts(self, folds: Ints) -> Floats:
        """Return the time at which each fold but the earliest begins."""
        assert self.times is not None
        return np.sort([self.times[folds == fold].min() for fold in np.unique(folds)])[1:]

    def _cuts(self, shares: Floats) -> Floats:
        """Return the times before which these shares of the rows lie, or else at least one row."""
        assert self.times is not None
        second = self.times.min(initial=np.inf, where=self.times > self.times.min())
        return np.unique(np.maximum(np.quantile(self.times, shares, method="higher"), second))

    def _positions(self, draws: Floats | None = None) -> Floats:
        """Lay rows out in [0, 1) at random: a group at one point, each class spread evenly."""
        rng = np.random.default_rng(self.seed)
        if self.groups is not None:
            _, first, group, sizes = np.unique(
                self.groups, return_index=True, return_inverse=True, return_counts=True
            )
            order = rng.permutation(len(sizes)) if draws is None else np.argsort(draws[first])
            middles = np.empty(len(sizes))
            middles[order] = np.cumsum(sizes[order]) - sizes[order] / 2
            # Stretched so that the first and last group are apart under any cut.
            spread: Floats = (middles - middles.min()) / (np.ptp(middles) + 1e-6)
            return spread[group]
        strata = np.zeros(self.n_rows, dtype=int) if self.strata is None else self.strata
        order = rng.permutation(self.n_rows) if draws is None else np.argsort(draws)
        # NumPy sorts 16-bit integers in linear time.
        order = order[np.argsort(strata[order].astype(np.int16), kind="stable")]
        sizes = np.bincount(strata)
        ranks = np.arange(self.n_rows) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        positions = np.empty(self.n_rows)
        # A class of one row lands at 0.5, on the training side of any holdout.
        positions[order] = (ranks + 0.5 - 1e-9) / np.repeat(sizes, sizes)
        return positions

    def _forward(
        self, cuts: Floats, n_parts: int, cover: bool, draws: Floats | None = None
    ) -> list[Fold]:
        """Judge each block of time from the rows before it.

        ``cuts`` are the times at which blocks begin. With groups too, these are
        dealt into ``n_parts``, and a block's rows are judged only where their group is held out:
        those of one part, and those whose group has no earlier row. With ``cover``, a block gets
        a fold for each part instead, so that all of its rows are judged.
        """
        assert self.times is not None
        times = self.times
        parts = None if self.groups is None else (self._positions(draws) * n_parts).astype(int)
        folds = []
        for number, (start, end) in enumerate(pairwise([*cuts, np.inf])):
            earlier, block = times + self.delay < start, (times >= start) & (times < end)
            if self.groups is None or parts is None:
                folds.append(_fold(earlier, block))
                continue
            newcomers = ~np.isin(self.groups, self.groups[earlier])
            for part in range(n_parts) if cover else [number % n_parts]:
                valid = block & ((parts == part) | (newcomers & (not cover)))
                folds.append(_fold(earlier & ~np.isin(self.groups, self.groups[valid]), valid))
        return _whole(folds)


def _fold(train: Bools, valid: Bools) -> Fold:
    return Fold(np.flatnonzero(train), np.flatnonzero(valid))


def _each_apart(parts: Ints) -> list[Fold]:
    return _whole([_fold(parts != part, parts == part) for part in np.unique(parts)])


def _whole(folds: list[Fold]) -> list[Fold]:
    """Keep the folds that have rows on both sides."""
    return [fold for fold in folds if len(fold.train) and len(fold.valid)]
