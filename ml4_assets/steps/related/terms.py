"""What can be asked of an entity's events, and how each answer is put together from parts."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, NamedTuple

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Floats
from ml4_assets.config.section import write_duration

Statistic = Literal[
    "count",
    "times",
    "sum",
    "mean",
    "std",
    "min",
    "max",
    "share",
    "missing",
    "count_rate",
    "sum_rate",
    "count_trend",
    "sum_trend",
    "mean_trend",
    "last",
    "recent",
    "since_last",
    "since_first",
    "last_level",
    "last_key",
]
Field = tuple[str, ...]
"""A column of the events, or one of their links and a column of that parent."""


@stored("related.term")
@dataclass(frozen=True)
class Term:
    """One statistic of one column over one window. With no window, it covers all earlier events."""

    statistic: Statistic
    column: Field = ()
    where: Field = ()
    level: str | None = None
    """Only the events that have this level in ``where`` count."""
    seconds: float | None = None
    last: int | None = None
    """The window is this many of the entity's latest times."""
    fading: bool = False
    """There is no window: an event weighs half as much with each ``seconds`` of its age."""

    @property
    def reach(self) -> float:
        """How many seconds back it may read."""
        if self.seconds is None or self.fading:
            return np.inf
        return self.seconds * (2 if self.statistic.endswith("_trend") else 1)

    def name(self, table: str, dated: bool) -> str:
        """Say what it is, in the words of a question: `sum(sales.amount) over 28d`."""
        subject = ".".join((table, *self.column))
        if self.where:
            subject += f" where {'.'.join(self.where)} = {self.level}"
        unit, one = ("days", "day") if dated else ("time", "unit")
        word = _WORDS.get(self.statistic, self.statistic).format(unit=unit, one=one)
        if self.seconds is not None:
            span = write_duration(timedelta(seconds=self.seconds)) if dated else f"{self.seconds:g}"
            return f"{word}({subject}) {'with half-life' if self.fading else 'over'} {span}"
        return f"{word}({subject})" + (f" over last {self.last}" if self.last else "")


_WORDS = {
    "since_last": "{unit}_since_last",
    "since_first": "{unit}_since_first",
    "count_rate": "count_per_{one}",
    "sum_rate": "sum_per_{one}",
    "last_level": "last",
    "last_key": "latest",
}


class Series(NamedTuple):
    """A number at each of an entity's instants."""

    holds: str
    column: Field = ()
    where: Field = ()
    level: str | None = None
    half_life: float | None = None


class Part(NamedTuple):
    """A series read over a window: as its `total`, its `peak`, or its `state` at the end; or the
    `age` of the window's first instant; or the time `since` a state; or its `faded` total."""

    reading: str
    series: Series
    seconds: float | None = None
    last: int | None = None


Formula = Callable[..., Floats]


def parts(term: Term) -> tuple[Formula, list[Part]]:
    """Return the parts that a term is made of, and the formula that takes them."""
    formula, reading, kinds = _RECIPES[term.statistic]
    series = [Series(holds, term.column, term.where, term.level) for holds in kinds]
    if term.statistic in ("share", "missing"):
        series.append(Series("events"))
    if term.fading:
        return formula, [Part("faded", one._replace(half_life=term.seconds)) for one in series]
    windows = [(term.seconds, term.last)]
    if term.statistic.endswith("_trend"):
        windows.append((term.seconds and 2 * term.seconds, term.last and 2 * term.last))
    found = [Part(reading, one, *window) for window in windows for one in series]
    if term.statistic.endswith("_rate"):
        found.append(Part("age", Series("time"), *windows[0]))
    return formula, found


def _itself(part: Floats) -> Floats:
    return part


def _deviation(offsets: Floats, squares: Floats, n: Floats) -> Floats:
    scatter = squares - offsets * offsets / n
    # What is left of equal values is rounding, and a model would split on it.
    return np.sqrt(scatter * (scatter > 1e-10 * squares) / (n - 1)) + 0.0


def _rise(recent: Floats, both: Floats) -> Floats:
    return 2 * recent - both


def _rise_of_mean(recent: Floats, n_recent: Floats, both: Floats, n_both: Floats) -> Floats:
    return recent / n_recent - (both - recent) / (n_both - n_recent)


_RECIPES: dict[Statistic, tuple[Formula, str, tuple[str, ...]]] = {
    "count": (_itself, "total", ("events",)),
    "times": (_itself, "total", ("instants",)),
    "sum": (_itself, "total", ("values",)),
    "mean": (np.divide, "total", ("values", "present")),
    "std": (_deviation, "total", ("offsets", "squares", "present")),
    "min": (np.negative, "peak", ("negated",)),
    "max": (_itself, "peak", ("values",)),
    "share": (np.divide, "total", ("events",)),
    "missing": (np.divide, "total", ("absent",)),
    "count_rate": (np.divide, "total", ("events",)),
    "sum_rate": (np.divide, "total", ("values",)),
    "count_trend": (_rise, "total", ("events",)),
    "sum_trend": (_rise, "total", ("values",)),
    "mean_trend": (_rise_of_mean, "total", ("values", "present")),
    "last": (_itself, "state", ("value",)),
    "recent": (_itself, "state", ("average",)),
    "since_last": (_itself, "since", ("time",)),
    "since_first": (_itself, "age", ("time",)),
    "last_level": (_itself, "state", ("level",)),
    "last_key": (_itself, "state", ("level",)),
}
