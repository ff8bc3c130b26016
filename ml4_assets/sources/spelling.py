"""Decide from a whole column how its numbers or dates are spelled.

A *spelling* is a decimal mark or a date format. A cell that a spelling cannot read is *lost*.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ml4_assets.columns import Bools, Floats, Ints, Times
from ml4_assets.columns.cells import CURRENCIES, NAT, is_placeholder, moment, number, text_of
from ml4_assets.columns.values import Raw, distinct, each_number, each_time
from ml4_assets.errors import InputError

ISO = "%Y-%m-%d"
"""Stands for all of ISO 8601, which is read under every date format."""
MARKS = (".", ",")
LARGEST_EXACT = 2**53
PADDED = r"^(?:-?0[0-9]|\+[0-9 ]{8,}$)"
"""A leading zero, or a phone number's plus: lost if the cell became a number."""

_FORMATS = (
    ISO,
    *(
        mark.join([*order, year])
        for mark in "/-"
        for year in ("%Y", "%y")
        for order in (("%m", "%d"), ("%d", "%m"))
    ),
    *("%d.%m.%Y", "%d.%m.%y", "%d. %m. %Y", "%y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"),
    *(
        spelling.replace("%b", month)
        for spelling in ("%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%b %d, %Y", "%b %d %Y", "%b %Y")
        for month in ("%b", "%B")
    ),
    *("%d-%b-%y", "%d %b %y", "%d%b%Y", "%a, %d %b %Y", "%A, %B %d, %Y", "%A, %d %B %Y"),
    *("%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y", "%d/%b/%Y:%H:%M:%S %z", "%Y-%m"),
)
# A number is taken for a date only in a column that is declared to hold dates.
_NUMERIC_FORMATS = {
    "%Y": (1800, 2200),
    "excel": (20_000, 60_000),
    "%Y%m": (190_001, 220_012),
    "unix": (1e8, 1e10),
    "unix_ms": (1e11, 1e13),
}
# Has a year or three parts, and is no version number such as 1.2.10.
_DATE_LIKE = re.compile(r"(?=.{6,45}$)(?!\d{1,2}\.\d\.\d\d?$).*?(?:\d{4}|\d\W+\w+\W+\d)")
# Digits with letters, as in V57.
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w./-]+")
# Phone numbers and IP addresses, not millions.
_DIALLED = re.compile(r"\d{3}(?: \d{3}){2,3}|\d{1,3}(?:\.\d{3}){3}")
_SAMPLE = 200
_STRAY_ROWS = 0.02
_STRAY_VALUES = 0.05


@dataclass(frozen=True)
class Spelled:
    """The distinct cells of a column as one spelling reads them."""

    spelling: str
    values: Floats | Times
    lost: Bools


class DistinctCells:
    """The distinct cells of a column, and the spellings that read them best."""

    def __init__(self, name: str, raw: Raw) -> None:
        self.name = name
        self.codes, cells = distinct(raw)
        self.cells = cells
        self._read: dict[str, Spelled] = {}
        self.counts = np.bincount(self.codes % max(len(cells), 1), minlength=len(cells))
        spread = cells[:: max(1, len(cells) // _SAMPLE)]
        self.sample = [cell for cell in spread if not is_placeholder(cell)]

    def text(self, at: int | np.integer[Any]) -> str:
        return (text_of(self.cells[at]) or "").strip()

    def rows(self, chosen: Bools) -> Ints:
        """Return the rows that hold any of the chosen cells."""
        return np.flatnonzero(chosen[self.codes])

    def read(self, spelling: str) -> Spelled:
        if spelling not in self._read:
            values = _parser(spelling)(self.cells, spelling)
            lost = np.isnan(values) & (self.counts > 0)
            lost[lost] = [not is_placeholder(self.cells[at]) for at in np.flatnonzero(lost)]
            self._read[spelling] = Spelled(spelling, values, lost)
        return self._read[spelling]

    def best(self, spellings: Sequence[str]) -> list[Spelled]:
        """Return the spellings that lose the fewest rows, in the order given."""
        hits = [np.sum(~np.isnan(_parser(s)(self.sample, s))) for s in spellings]
        close = [s for s, n in zip(spellings, hits, strict=True) if n >= 0.9 * max(hits)]
        readings = [self.read(spelling) for spelling in close]
        losses = [self.counts[reading.lost].sum() for reading in readings]
        return [r for r, loss in zip(readings, losses, strict=True) if loss == min(losses)]

    def may_be_typed(self) -> bool:
        """Tell from a sample of a column whether the whole may hold numbers or dates."""
        if not self.sample:
            return True
        if any(re.fullmatch(r"0\d+", str(cell)) for cell in self.sample):
            return False
        return self._mostly(_is_number) or self._mostly(_looks_like_date)

    def as_numbers(self) -> list[Spelled]:
        """Return the best readings as numbers, or none if the column holds something else."""
        if not self._mostly(_is_number):
            return []
        if all(_DIALLED.fullmatch(str(cell)) for cell in self.sample):
            return []
        joined = "\n".join(map(self.text, range(len(self.cells))))
        if re.search(PADDED, joined, re.MULTILINE) or not re.search(r"\d", joined):
            return []
        if sum(sign in joined for sign in CURRENCIES) > 1:
            return []
        wholes = re.findall(r"^-?(\d{16,40})(?:\.0+)?$|^-?\d{41}", joined, re.MULTILINE)
        if any(not whole or int(whole) > LARGEST_EXACT for whole in wholes):
            return []
        best = self.best(MARKS)
        if any(_CODE.fullmatch(self.text(at)) for at in np.flatnonzero(best[0].lost)):
            return []
        return best if self._few_strays(best[0]) else []

    def as_dates(self, declared: bool = False, frozen: str | None = None) -> list[Spelled]:
        """Return the best readings as dates, or none if the column holds something else."""
        if not declared and not self._mostly(_looks_like_date):
            return []
        formats = [*filter(None, [frozen]), *_FORMATS]
        if declared and self.sample:
            counts = each_number(self.sample, ".")
            formats += [
                spelling
                for spelling, (low, high) in _NUMERIC_FORMATS.items()
                if np.all((low <= counts) & (counts <= high))
            ]
        # A format matters only if it reads a cell that ISO 8601 does not.
        others = [cell for cell in self.sample if moment(cell) == NAT]
        others = others or [self.cells[at] for at in np.flatnonzero(self.read(ISO).lost)]
        probes = others[:: max(1, len(others) // 8)]
        fitting = [f for f in dict.fromkeys(formats) if not np.isnat(each_time(probes, f)).all()]
        if declared:
            return self.best(fitting or [ISO])
        if not fitting and not self._mostly(lambda cell: moment(cell) != NAT):
            return []
        best = self.best(fitting or [ISO])
        self.refuse_mixture(best[0])
        return best if self._few_strays(best[0]) and _plausible(best[0].values) else []

    def refuse_mixture(self, chosen: Spelled) -> None:
        """Raise if day and month swap places, or the decimal mark changes, within the column."""
        if chosen.lost.sum() < 2 or opposite(chosen.spelling) not in (*MARKS, *_FORMATS):
            return
        rival = self.read(opposite(chosen.spelling))
        ours, theirs = rival.lost & ~chosen.lost, chosen.lost & ~rival.lost
        slips = self._few_strays(chosen) and not differing(chosen, rival).any()
        if ours.any() and theirs.sum() > 1 and not slips:
            raise InputError(
                f"Column {self.name!r} is spelled in two ways, as in "
                f"{self.text(ours.argmax())!r} and {self.text(theirs.argmax())!r}. Save it in "
                "one way, or list it under data.cat_features to keep it as text."
            )

    def settle(self, best: list[Spelled], hints: Collection[str] = ()) -> Spelled:
        """Choose among equally good readings, by ``hints`` if they give different values."""
        hinted = [reading for reading in best if reading.spelling in hints]
        if not contested(hinted or best):
            return (hinted or best)[0]
        if best[0].spelling in MARKS and (mark := self._mark_of_grouped(*best)):
            return best[MARKS.index(mark)]
        first, second = best[0], next(other for other in best if contested([best[0], other]))
        at = int(np.argmax(differing(first, second)))
        setting = "decimal_marks" if first.spelling in MARKS else "date_formats"
        one, other = (
            f"data.{setting}: {{{self.name!r}: {reading.spelling!r}}} for "
            f"{text_of(reading.values[at])}"
            for reading in (first, second)
        )
        raise InputError(
            f"Column {self.name!r} is ambiguous: nothing in it tells how to read "
            f"{self.text(at)!r}. Set {one}, or {other}."
        )

    def _mark_of_grouped(self, point: Spelled, comma: Spelled) -> str | None:
        """Tell 7 and 1,200 from decimals: whoever writes 7 for 7,000 writes 1,2 for 1,200."""
        differs = differing(point, comma)
        grouped = point if abs(point.values[differs][0]) > abs(comma.values[differs][0]) else comma
        bare = np.nan_to_num(point.values[~differs]).any()
        padded = np.any(np.asarray(grouped.values[differs], dtype=float) % 10 == 0)
        return grouped.spelling if bare and padded else None

    def _mostly(self, test: Callable[[Any], bool]) -> bool:
        return 2 * sum(map(test, self.sample)) > len(self.sample)

    def _few_strays(self, reading: Spelled) -> bool:
        """Tell whether what is lost is rare enough to be slips of the hand."""
        read = ~np.isnan(reading.values)
        rows, values = self.counts[reading.lost].sum(), reading.lost.sum()
        allowed = max(1, _STRAY_ROWS * self.counts[read].sum())
        # The "10+" above a few small counts is a level of its own. Dates are never such codes.
        share = _STRAY_VALUES if reading.spelling in MARKS else 0.25
        return bool(read.any() and rows <= allowed and values <= share * read.sum())


def differing(first: Spelled, second: Spelled) -> Bools:
    """Mark the cells that both spellings read, each in its own way."""
    one, other = first.values, second.values
    differs: Bools = (one != other) & ~np.isnan(one) & ~np.isnan(other)
    return differs


def contested(readings: Sequence[Spelled]) -> bool:
    """Tell whether the choice among these would change any value."""
    return any(differing(readings[0], other).any() for other in readings[1:])


def opposite(spelling: str) -> str:
    """Return the other decimal mark, or the date format with day and month exchanged."""
    return spelling.translate(str.maketrans(*((".,", ",.") if spelling in MARKS else ("dm", "md"))))


def customary_mark(best: list[Spelled]) -> list[str]:
    """With no sign to the contrary 1.234 has a decimal point, but 1,234 may be either."""
    differs = differing(best[0], best[-1])
    point, comma = (np.abs(reading.values[differs]) for reading in (best[0], best[-1]))
    return ["."] if np.all(point < comma) else []


def decimal_mark(name: str, raw: Raw) -> Literal[".", ","] | None:
    """Return the decimal mark of a text column that holds numbers, else ``None``."""
    cells = DistinctCells(name, raw)
    if not (best := cells.as_numbers()):
        return None
    return "." if cells.settle(best, customary_mark(best)).spelling == "." else ","


def date_format(name: str, raw: Raw) -> str | None:
    """Return the format of a column that holds dates, else ``None``."""
    cells = DistinctCells(name, raw)
    best = cells.as_dates()
    return cells.settle(best).spelling if best and not np.isnat(best[0].values).all() else None


def _is_number(cell: object) -> bool:
    return not all(math.isnan(number(cell, mark)) for mark in MARKS)


def _looks_like_date(cell: object) -> bool:
    return bool(_DATE_LIKE.match((text_of(cell) or "").strip()))


def _parser(spelling: str) -> Callable[[list[Any], str], Floats | Times]:
    return each_number if spelling in MARKS else each_time


def _plausible(times: Floats | Times) -> bool:
    """Codes such as 4021-07 and 10450112 parse as dates of other ages."""
    years = times[~np.isnan(times)].astype("datetime64[Y]").astype(int) + 1970
    return bool(np.mean((years >= 1800) & (years <= 2200)) >= 0.5)
