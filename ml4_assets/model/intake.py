"""Type the rows that are to be scored, and say which columns are not what training saw."""

import inspect
import re
import traceback
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ml4_assets.columns import Column, Columns, Ints, Levels, is_missing
from ml4_assets.columns.cells import COUNTED_TIMES, NAT, moment, text_of, utc_offset
from ml4_assets.columns.values import Raw, unreadable
from ml4_assets.columns.zones import MIXED, ZonedTimes
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, Ml4Warning
from ml4_assets.model.profile import Profile
from ml4_assets.steps.basic.clean import Cleaned
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.numeric.vector import Vector, vectors_of

_STRAYS = 10
_PROBED_CELLS = 16
_SUMMER_TIME = 60
_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_CHECK = "Check where it comes from: these scores may be wrong."


@dataclass(frozen=True)
class Change:
    """A column that is not what training saw."""

    column: str
    message: str
    n_unreadable: int = 0
    refused: bool = False
    """Whether the rows must not be scored."""


class Intake:
    """The one rule for changed inputs. It keeps no state, so threads may share it."""

    def __init__(self, chain: Chain, profiles: Mapping[str, Profile], cfg: Ml4Config) -> None:
        self._clean, self._cfg = chain.steps[0], cfg
        self._vectors = {step.column: step for step in chain.steps if isinstance(step, Vector)}
        self._usual = {name: found.usual for name, found in profiles.items() if found.usual}
        numbers = set(cfg.data.num_features)
        self._bounds = {name: self._usual[name].widest for name in numbers & self._usual.keys()}

    def typed(self, raw: Columns) -> Columns:
        """Return typed columns, having warned of each change or refused the rows for it."""
        typed, changes = self.examine(raw)
        if refusals := [change.message for change in changes if change.refused]:
            raise InputError(" ".join(refusals))
        for change in changes:
            warnings.warn(change.message, Ml4Warning, stacklevel=_outside())
        return typed

    def examine(self, raw: Columns) -> tuple[Columns, list[Change]]:
        """Return typed columns and what has changed in them, without warning or raising."""
        typed = Cleaned(self._clean.transform(raw) or raw, raw.n_rows)
        names = self._suspects(raw, typed) if raw.n_rows == 1 else typed if raw.n_rows else ()
        found = {name: next(self._changes(name, raw[name], typed[name]), None) for name in names}
        changes = [change for change in found.values() if change]
        if raw.n_rows > 1:
            changes += self._stuck(typed, skipped={change.column for change in changes})
        return typed, changes

    def _suspects(self, raw: Columns, row: Columns) -> Iterator[str]:
        """Pass over the cells of a single row that plainly have nothing to show."""
        for name, column in row.items():
            if bounds := self._bounds.get(name):
                if bounds[0] <= (size := abs(column.item())) <= bounds[1] or size == 0:
                    continue
                if size == size or text_of(raw[name][0]) or name == self._cfg.data.exposure_column:
                    yield name
            elif not isinstance(column, Levels) or name in self._vectors:
                yield name

    def _changes(self, name: str, raw: Raw, column: Column) -> Iterator[Change]:
        """Yield what is wrong with a column, the most telling first."""
        usual = self._usual.get(name)
        if usual and name in self._cfg.data.date_columns and not isinstance(raw, ZonedTimes):
            yield from self._zone(name, raw, column, usual.in_utc)
        yield from self._unreadable(name, raw, column)
        if name == self._cfg.data.exposure_column and is_missing(column).any():
            yield Change(name, f"Rows with no {name!r} get no prediction. Give each its exposure.")
        if usual and (how := usual.change(column)):
            yield Change(name, f"{name!r} {how}. {_CHECK}")

    def _unreadable(self, name: str, raw: Raw, column: Column) -> Iterator[Change]:
        """A few unreadable cells count as missing; many mean that it is spelled otherwise."""
        if not isinstance(column, Levels):
            if not (missing := is_missing(column)).any():
                return
            n_lost = len(unreadable(raw, column))
            kind = "dates" if column.dtype.kind == "M" else "numbers"
            if not n_lost and (error := _an_error(raw, missing.nonzero()[0])):
                yield Change(
                    name, f"{name!r} holds errors such as {error}, read as missing. {_CHECK}"
                )
        elif step := self._vectors.get(name):
            misfits = [not step.fits(vector) for vector in vectors_of(column.values)]
            n_lost = int(column.counts()[misfits].sum()) if step.length else 0
            kind = f"lists of {step.length} numbers"
        else:
            return
        if n_lost:
            cells = "1 cell" if n_lost == 1 else f"{n_lost:,} cells"
            fault = f"{cells} of {name!r} cannot be read as the {kind} that training saw."
            refused = n_lost > max(_STRAYS, self._cfg.checks.max_unreadable_share * len(column))
            remedy = "Convert the column, or read the file with ml4.read_table."
            remedy = remedy if refused else "Such cells count as missing."
            yield Change(name, f"{fault} {remedy}", n_lost, refused)

    def _zone(self, name: str, raw: Raw, column: Column, in_utc: bool) -> Iterator[Change]:
        data = self._cfg.data
        zone, date_format = data.time_zones.get(name), data.date_formats.get(name)
        missing = is_missing(column)
        cells = _some_cells(raw, (~missing).nonzero()[0])
        if zone == MIXED:  # which makes a time with no zone missing
            lost = _some_cells(raw, unreadable(raw, np.asarray(column)))
            cells += [cell for cell in lost if moment(cell, date_format) != NAT]
        offsets = [utc_offset(cell, date_format) for cell in cells]
        unstated = sum(offset != offset for offset in offsets)
        if zone is None:
            if unstated < len(offsets) and date_format not in COUNTED_TIMES:
                message = "has a time zone, which it had not in training, and is read in UTC."
                yield Change(name, f"{name!r} {message} If that is wrong, remove the zone.")
        elif unstated and zone == MIXED:
            message = "has lost its time zone, and training had several. Give each time its offset."
            yield Change(name, f"{name!r} {message}", refused=True)
        elif unstated and name not in data.local_time_columns:
            message = f"has lost its time zone, and is read on the clock of {zone}, as in training."
            yield Change(name, f"{name!r} {message} If that is wrong, give it its zone.")
        elif offsets and not any(offsets) and not in_utc and (zone == MIXED or zone[0] in "+-"):
            message = "is in UTC, and in training had local offsets, which gave it its hours."
            yield Change(name, f"{name!r} {message} Give each time its local offset.")
        elif offsets and zone[0] in "+-" and name not in data.local_time_columns:
            usual = utc_offset(f"2000-01-01 00:00{zone}")
            if all(abs(offset - usual) > _SUMMER_TIME for offset in offsets):
                message = (
                    f"has another offset than training's {zone}, and is read on its own clock."
                )
                yield Change(name, f"{name!r} {message} If that is wrong, convert it.")

    def _stuck(self, typed: Columns, skipped: set[str]) -> Iterator[Change]:
        """Where most columns are constant, the rows are one case, varied on purpose."""
        watched = [name for name, usual in self._usual.items() if usual.is_stuck(typed.n_rows)]
        # One exposure for all rows asks for rates.
        skipped = skipped | {self._cfg.data.exposure_column or ""}
        stuck = [name for name in watched if _is_constant(typed[name])]
        if stuck and 2 * sum(map(_is_constant, typed.values())) <= len(typed) + 1:
            for name in (name for name in stuck if name not in skipped):
                message = f"has one value in all {typed.n_rows:,} rows, and had many in training."
                yield Change(name, f"{name!r} {message} {_CHECK}")


def _outside() -> int:
    """Return the stack level of the user's own call, since Python shows a warning once a line."""
    frames = traceback.walk_stack(inspect.currentframe())
    ours = (frame.f_globals.get("__name__", "").startswith("ml4_assets.") for frame, _ in frames)
    return sum(takewhile(bool, ours))


def _is_constant(column: Column) -> bool:
    cells = column.codes if isinstance(column, Levels) else column
    return bool(cells[0] == cells[-1] and np.all(cells == cells[0]))


def _some_cells(raw: Raw, rows: Ints) -> list[object]:
    rows = rows[:: len(rows) // _PROBED_CELLS + 1]
    return [raw[row] for row in rows.tolist()]


def _an_error(raw: Raw, rows: Ints) -> str | None:
    """Find a spreadsheet's error, such as `#REF!`, among cells that were taken for blanks."""
    cells = _some_cells(raw, rows) if raw.dtype.kind not in "fiuM" else ()
    return next((cell for cell in cells if isinstance(cell, str) and _ERROR.fullmatch(cell)), None)
