"""Type the columns of a table, by what the config has frozen or else by what they hold."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.columns import Ints
from ml4_assets.columns.cells import COUNTED_TIMES, written_time
from ml4_assets.columns.values import each_offset
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.sources import arrow_casts
from ml4_assets.sources.blocks import Dialect, Format
from ml4_assets.sources.spelling import (
    ISO,
    MARKS,
    DistinctCells,
    Spelled,
    contested,
    customary_mark,
    differing,
    opposite,
)

# So many dates that only the other order reads show a re-saved file. Fewer may be typing slips.
_PROOFS = 3


@dataclass(frozen=True)
class Typed:
    """A column's values, with the rows that could not be read."""

    values: pa.ChunkedArray
    spelling: str | None = None
    """The decimal mark or date format, if the values were text and depend on one."""
    lost: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    assumed: bool = False
    """Whether another spelling would have read the cells as well, and given other values."""
    percent: str | None = None
    """A cell that has a percent sign."""


@dataclass(frozen=True)
class _Undecided:
    """A column with the spellings that read it best. The other columns may help to choose."""

    cells: DistinctCells
    best: list[Spelled]

    @property
    def proven(self) -> str | None:
        return self.best[0].spelling if len(self.best) == 1 else None


class Declared:
    """What a config says about each column, and the ``only`` ones to read if not all."""

    def __init__(self, cfg: Ml4Config, only: Collection[str] | None = None) -> None:
        data, split = cfg.data, cfg.split
        self.only = only
        self.separator = cfg.source.separator
        self.percents = cfg.source.percent_columns
        self.spellings: dict[str, str] = {**data.decimal_marks, **data.date_formats}
        self.strings = {*data.string_columns(), *filter(None, [split.group_column, data.id_column])}
        self.numbers = {
            *data.num_features,
            *data.decimal_marks,
            *filter(None, [data.weight_column, data.exposure_column]),
        }
        self.times = (
            set(filter(None, [split.time_column, cfg.temporal.event_time_column])) - self.numbers
        )
        self.dates = {*data.date_columns, *data.date_formats}
        self.dropped = set(data.drop_columns)
        self.target = data.target_column
        self.classes = self.target if data.problem_type in ("binary", "multiclass") else None
        if self.target and data.problem_type == "regression":
            self.numbers.add(self.target)
        self.typed = (self.numbers | self.dates | self.times) - self.strings
        self.names = self.typed | self.strings | self.dropped | set(filter(None, [self.target]))
        self.zoned = set(data.time_zones)
        self.categories = set(data.cat_features)
        self.clocks = {name for name, mark in data.decimal_marks.items() if mark not in MARKS}
        self.typed -= self.clocks


def type_columns(
    columns: Mapping[str, pa.ChunkedArray], dialect: Dialect, declared: Declared
) -> dict[str, Typed]:
    """Type columns that were saved together, so that one may settle what another leaves open."""
    found = {name: _examine(name, raw, declared) for name, raw in columns.items()}
    proven = {
        name: spelling
        for name, item in found.items()
        if (spelling := item.spelling if isinstance(item, Typed) else item.proven)
    }
    context = _Context(declared, dialect, proven)
    typed = {}
    for name, item in found.items():
        if isinstance(item, _Undecided):
            item = context.decide(item, columns[name])
        if name in declared.strings and pa.types.is_string(item.values.type):
            item = Typed(context.exact_text(name, item.values))
        elif name in declared.numbers and declared.percents is not None:
            _refuse_rescaled(name, item, name in declared.percents)
        typed[name] = item
    return typed


def _examine(name: str, raw: pa.ChunkedArray, declared: Declared) -> Typed | _Undecided:
    """Type a column by itself if that can be done, trying the quick casts first."""
    frozen = declared.spellings.get(name)
    is_date = name in declared.dates | declared.times
    if pa.types.is_dictionary(raw.type) and name in declared.names - declared.categories:
        raw = raw.cast(pa.string())
    if name in declared.clocks or pa.types.is_dictionary(raw.type):
        return Typed(raw)
    if name in declared.strings:
        in_utc = raw.cast(pa.timestamp("us")) if pa.types.is_timestamp(raw.type) else raw
        return Typed(arrow_casts.as_text(in_utc))
    if name in declared.numbers and pa.types.is_duration(raw.type):
        raw = arrow_casts.as_text(raw)
    if not pa.types.is_string(raw.type) and (not is_date or pa.types.is_timestamp(raw.type)):
        return Typed(raw)
    if raw.null_count == len(raw):
        return Typed(raw.cast(pa.timestamp("us") if is_date else pa.float64()))
    if is_date:
        if frozen in (None, ISO) and (times := arrow_casts.iso_times(raw)) is not None:
            return Typed(times, ISO)
        cells = DistinctCells(name, raw)
        best = cells.as_dates(declared=True, frozen=frozen)
        # A time column may also be a plain counter.
        counter = best[0].lost.any() and cells.as_numbers()
        if name in declared.dates or not (counter or np.isnat(best[0].values).all()):
            return _Undecided(cells, best)
        if not pa.types.is_string(raw.type):
            return Typed(raw)
    is_number = name in declared.numbers
    if (numbers := arrow_casts.bare_numbers(raw, is_number)) is not None:
        if pa.types.is_integer(numbers.type):
            return Typed(numbers)
        if name == declared.classes:
            return Typed(raw)
        if arrow_casts.proves_point(raw):
            return Typed(numbers, ".")
    if is_number:
        cells = DistinctCells(name, raw)
        return _Undecided(cells, cells.best(MARKS))
    if (flags := arrow_casts.booleans(raw)) is not None:
        return Typed(flags)
    if name != declared.classes:
        if (times := arrow_casts.iso_times(raw)) is not None:
            return Typed(times, ISO)
        # Most text is told from a sample, without a list of its distinct cells.
        sample = DistinctCells(name, arrow_casts.sample(raw))
        if sample.may_be_typed():
            cells = DistinctCells(name, raw)
            if best := cells.as_numbers() or cells.as_dates():
                return _Undecided(cells, best)
    return Typed(arrow_casts.without_nulls(raw))


class _Context:
    """What a file's separator and its unambiguous columns say about the others."""

    def __init__(self, declared: Declared, dialect: Dialect, proven: dict[str, str]) -> None:
        self.declared, self.separator = declared, dialect.separator
        self.has_numbers = dialect.format in (Format.JSON, Format.WORKBOOK)
        self.proven = set(proven.values())
        frozen = declared.spellings
        changed = {s for name, s in proven.items() if frozen.get(name, s) != s} - {ISO}
        self.new_separator = declared.separator not in (None, dialect.separator)
        self.new_marks = self.new_separator or bool(changed & {*MARKS})
        self.new_formats = bool(changed - {*MARKS})

    def decide(self, item: _Undecided, raw: pa.ChunkedArray) -> Typed:
        cells, best = item.cells, item.best
        frozen = self.declared.spellings.get(cells.name)
        try:
            chosen = cells.settle(best, self._hints(best, frozen))
        except InputError as error:
            if cells.name in self.declared.dropped:
                return Typed(raw)
            if frozen is None:
                raise
            raise InputError(
                f"{error} This file is not saved like those that fixed the setting at "
                f"{frozen!r}: the surest remedy is to save it as they were."
            ) from error
        if cells.name in self.declared.typed:
            cells.refuse_mixture(chosen)
        if (
            frozen
            and frozen not in MARKS
            and frozen != chosen.spelling == opposite(frozen)
            and item.proven
        ):
            _refuse_slip(cells, chosen, cells.read(frozen))
        whole = chosen.spelling in MARKS and len(best) > 1 and not contested(best)
        values = arrow_casts.spread(chosen.values, cells.codes)
        # A count of seconds is in UTC, which is worth saying only beside a declared zone.
        if chosen.spelling not in (*MARKS, *COUNTED_TIMES) or cells.name in self.declared.zoned:
            values = _with_offsets(values, cells, chosen)
        spelling = None if whole else chosen.spelling
        signed = chosen.spelling in MARKS and arrow_casts.first_match(raw, r"\d.?%", having="%")
        return Typed(values, spelling, cells.rows(chosen.lost), contested(best), signed or None)

    def _hints(self, best: list[Spelled], frozen: str | None) -> set[str]:
        """Return the spellings to prefer: the config's, unless the file was saved another way."""
        spellings = {reading.spelling for reading in best}
        if best[0].spelling not in MARKS:
            # A spreadsheet shortens the year and keeps the order.
            same = {s for s in spellings if frozen and s.lower() == frozen.lower()}
            if same and not self.new_formats:
                return same & {frozen or ""} or same
            return self.proven & spellings
        if frozen and not self.new_marks:
            return {frozen}
        marks = self.proven & spellings
        # A cell that was stored as a number has a point, however the text beside it is written.
        if self.separator == "," or (self.has_numbers and customary_mark(best)):
            return marks | {"."}
        return marks if marks or self.separator == ";" else set(customary_mark(best))

    def exact_text(self, name: str, text: pa.ChunkedArray) -> pa.ChunkedArray:
        """Keep declared strings as they are, but for what a spreadsheet does to numbers."""
        if rounded := arrow_casts.first_match(text, r"^\d([.,]\d+)?E\+[1-3]\d$", having="+"):
            raise InputError(
                f"Column {name!r} holds {rounded!r}: a spreadsheet has rounded its long codes. "
                "Export it again with that column formatted as text."
            )
        resaved = self.new_separator and self.proven & {*MARKS} == {","}
        if self.declared.spellings.get(name) == "," or resaved:
            text = pc.replace_substring_regex(text, r"^(-?\d+),(\d+)$", r"\1.\2")
        return text


def _with_offsets(times: pa.ChunkedArray, cells: DistinctCells, chosen: Spelled) -> pa.ChunkedArray:
    """Give times the offset that they share. With several, write them as ISO 8601."""
    if np.isnan(each_offset(cells.sample, chosen.spelling)).all():
        return times
    offsets = each_offset(cells.cells, chosen.spelling)[~np.isnan(chosen.values)]
    if zone := arrow_casts.only_zone(offsets):
        return times.cast(pa.timestamp("us", zone))
    written = (written_time(cell, chosen.spelling) for cell in cells.cells)
    text = pa.array([time and time.isoformat(" ") for time in written], pa.string())
    return pa.chunked_array([text.take(cells.codes % len(text))])


def _refuse_rescaled(name: str, column: Typed, had_sign: bool) -> None:
    """People write 12% for 12, and spreadsheets for 0.12, so a sign may not come or go."""
    if column.percent and not had_sign:
        raise InputError(
            f"Column {name!r} had no percent signs at training and now holds {column.percent!r}. "
            "Write its numbers as before or, if 12% means 12, list it in source.percent_columns."
        )
    fractions = had_sign and not column.percent and pa.types.is_floating(column.values.type)
    if fractions and 0 < (pc.max(pc.abs(column.values)).as_py() or 0) <= 1:
        raise InputError(
            f"Column {name!r} had percent signs at training, and now holds what may be fractions. "
            "Write it with the signs, as in 12%."
        )


def _refuse_slip(cells: DistinctCells, chosen: Spelled, frozen: Spelled) -> None:
    """Do not exchange day and month throughout a column on the word of a cell or two."""
    proofs = np.flatnonzero(frozen.lost & ~chosen.lost)
    if len(proofs) < _PROOFS and differing(chosen, frozen).any():
        raise InputError(
            f"Column {cells.name!r} holds {cells.text(proofs[0])!r}, which is no date in "
            f"{frozen.spelling!r}, the format in data.date_formats. Correct that cell or, if day "
            "and month have changed places throughout, save the dates as YYYY-MM-DD."
        )
