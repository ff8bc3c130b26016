"""A table as it was read: its values, its spellings, and the line that each row came from."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.columns.casing import usual_spellings
from ml4_assets.columns.foreign import MASKED
from ml4_assets.columns.values import distinct
from ml4_assets.config import Ml4Config
from ml4_assets.sources.arrow_casts import as_text, fits_float
from ml4_assets.sources.blocks import Block
from ml4_assets.sources.kinds import Declared, Typed, type_columns
from ml4_assets.sources.spelling import ISO, MARKS
from ml4_assets.sources.stacking import column_or_nulls, shared_type, stacked

_SHOWN = 3


class TypedTable:
    """The typed columns of some blocks. Files with one separator are typed together.

    With ``only_declared``, types come from the config and never from the cells, so that every
    batch of a file gets the same ones.
    """

    def __init__(
        self, blocks: Iterable[Block], declared: Declared, only_declared: bool = False
    ) -> None:
        self._declared, self._only_declared = declared, only_declared
        blocks = list(blocks)
        self._origins = [(block.dialect, block.lines) for block in blocks]
        self._starts = np.cumsum([0, *(len(lines) for _, lines in self._origins)])
        self.n_rows = int(self._starts[-1])
        self.dialects = list({dialect.origin: dialect for dialect, _ in self._origins}.values())
        names = list(dict.fromkeys(name for block in blocks for name in block.table.column_names))
        wanted = declared.typed | declared.strings if only_declared else set(names)
        parts: dict[str, list[tuple[pa.ChunkedArray, Typed]]] = {name: [] for name in names}
        for _, [*alike] in groupby(blocks, lambda b: (b.dialect.format, b.dialect.separator)):
            raw = {n: stacked([column_or_nulls(block.table, n) for block in alike]) for n in names}
            to_type = {name: raw[name] for name in names if name in wanted}
            typed = type_columns(to_type, alike[0].dialect, declared)
            for name in names:
                parts[name].append((raw[name], typed.get(name) or Typed(raw[name])))
        self.columns = {name: _joined(parts[name]) for name in names}
        # The text is as large as the table, and is needed again only to show what was lost.
        self._parts = {name: parts[name] for name in names if len(self.columns[name].lost)}

    def place(self, row: int) -> str:
        """Say where a row came from, as in ``line 54 of 'january.csv'``."""
        at = int(np.searchsorted(self._starts, row, side="right")) - 1
        dialect, lines = self._origins[at]
        return dialect.place(lines[row - self._starts[at]])

    def sizes(self) -> dict[str, int]:
        """Return how many of the rows each file gave, in order."""
        sizes = Counter[str]()
        for dialect, lines in self._origins:
            sizes[dialect.origin] += len(lines)
        return dict(sizes)

    def left_out(self) -> list[str]:
        """Describe the lines that are not rows, in a sentence for each file that has any."""
        return [note for dialect in self.dialects for note in dialect.notes()]

    def unreadable(self, names: Iterable[str] | None = None) -> list[str]:
        """Describe the cells that could not be read, in a sentence for each column."""
        notes = []
        for name in self.columns if names is None else names:
            column = self.columns[name]
            if count := len(column.lost):
                raw = self._raw(name)
                shown = [
                    f"{str(raw[row])[:60]!r} in {self.place(row)}"
                    for row in column.lost[:_SHOWN].tolist()
                ]
                kind = "number" if column.spelling in (*MARKS, None) else "date"
                cells = (
                    f"1 cell that is no {kind}"
                    if count == 1
                    else f"{count:,} cells that are no {kind}s"
                )
                more = f" and {count - _SHOWN:,} more" if count > _SHOWN else ""
                notes.append(f"Column {name!r} has {cells}: {', '.join(shown)}{more}.")
        return notes

    def frame(self, keep_unreadable: bool = False) -> pd.DataFrame:
        """Return the rows. ``keep_unreadable`` leaves a column that has such cells as text."""
        arrays = {}
        for name, column in self.columns.items():
            values = self._text(name) if keep_unreadable and len(column.lost) else column.values
            if self._only_declared and name in self._declared.numbers & self._declared.typed:
                values = values.cast(pa.float64(), safe=False)
            verbatim = self._only_declared or name in self._declared.strings
            one_case = name == self._declared.target or not verbatim
            arrays[name] = _series(values, nullable=self._only_declared, one_case=one_case)
        return pd.DataFrame(arrays, index=pd.RangeIndex(self.n_rows), copy=False)

    def freeze(self, cfg: Ml4Config) -> Ml4Config:
        """Return ``cfg`` with each decision that a later, shorter file might leave open."""
        separators = Counter(dialect.separator for dialect in self.dialects if dialect.separator)
        separator = cfg.source.separator or next((s for s, _ in separators.most_common(1)), None)
        found = {name: column.spelling for name, column in self.columns.items() if column.spelling}
        formats = {name: spelling for name, spelling in found.items() if spelling not in MARKS}
        marks = {name: spelling for name, spelling in found.items() if spelling in MARKS}
        percents = {name for name, column in self.columns.items() if column.percent}
        percents.update(cfg.source.percent_columns or ())
        # In a comma-separated file the point goes without saying, unless a column says otherwise.
        if separator == "," and "," not in marks.values():
            marks = {}
        return cfg.updated(
            source={"separator": separator, "percent_columns": sorted(percents)},
            data={
                "date_formats": formats | cfg.data.date_formats,
                "decimal_marks": marks | cfg.data.decimal_marks,
            },
        )

    def _raw(self, name: str) -> pa.ChunkedArray:
        return stacked([as_text(raw) for raw, _ in self._parts[name]])

    def _text(self, name: str) -> pa.ChunkedArray:
        """Return a column as text that the config reads as this reading did."""
        column, declared = self.columns[name], self._declared
        default = "." if column.spelling in (*MARKS, None) else ISO
        spelling = declared.spellings.get(name, default if name in declared.typed else None)
        found = {typed.spelling for _, typed in self._parts[name]} - {None}
        if found <= {spelling or column.spelling}:
            return self._raw(name)
        return pc.coalesce(as_text(column.values, spelling), self._raw(name))


def _series(values: pa.ChunkedArray, *, nullable: bool, one_case: bool) -> Any:
    """Use NumPy's types where they hold the values exactly, unless asked for nullable ones."""
    if pa.types.is_string(values.type):
        # Equal cells share one string, which is quicker and far smaller.
        codes, cells = distinct(values)
        if one_case:
            usual = usual_spellings(cells[:-1], lambda: np.bincount(codes[codes >= 0]))
            for retyped, meant in usual.items():
                cells[retyped] = cells[meant]
        return pd.Series(np.array(cells, dtype=object).take(codes), dtype=object, copy=False)
    if pa.types.is_dictionary(values.type) or getattr(values.type, "tz", None):
        return values.to_pandas().array
    gapped = values.type in MASKED and values.null_count > 0
    inexact = gapped and (pa.types.is_boolean(values.type) or not fits_float(values))
    if inexact or (nullable and values.type in MASKED):
        return values.to_pandas(types_mapper=MASKED.get).array
    return np.require(values.to_numpy(), requirements="W")


def _joined(parts: list[tuple[pa.ChunkedArray, Typed]]) -> Typed:
    """Join what files of different dialects gave. A column that is text in one is text in all."""
    if len(parts) == 1:
        return parts[0][1]
    values = [typed.values for _, typed in parts]
    if shared_type(values) is None:
        return Typed(stacked([as_text(raw) for raw, _ in parts]))
    starts = np.cumsum([0, *map(len, values)])
    lost = np.concatenate([typed.lost + at for (_, typed), at in zip(parts, starts, strict=False)])
    spelling = next((typed.spelling for _, typed in parts if typed.spelling), None)
    percent = next((typed.percent for _, typed in parts if typed.percent), None)
    return Typed(stacked(values), spelling, lost, percent=percent)
