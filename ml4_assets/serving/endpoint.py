"""One model, answering requests. It knows nothing of HTTP."""

from collections import deque
from collections.abc import Callable, Sequence
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ml4_assets.columns import Column, Columns, Levels
from ml4_assets.columns.cells import level
from ml4_assets.columns.frames import record_columns
from ml4_assets.columns.values import Raw, unreadable
from ml4_assets.errors import InputError
from ml4_assets.model import Model, trees
from ml4_assets.model.intake import Change
from ml4_assets.model.profile import stability
from ml4_assets.operations.scoring.reasons import top_reasons
from ml4_assets.serving.messages import Request, openapi
from ml4_assets.serving.rehearsal import made_up_rows

LEAST_DRIFT_ROWS, DRIFT_ROWS = 50, 1_000

Row = dict[str, Any]
Table = dict[str, list[Any]]
Recorder = Callable[[list[str], Table], None]
"""Takes the ids and the scores of rows that have an id."""


class Endpoint:
    def __init__(self, model: Model, model_id: str, record: Recorder | None = None) -> None:
        self.model, self.model_id, self._record = model, model_id, record
        self._latest: deque[NDArray[np.object_]] = deque(maxlen=DRIFT_ROWS)
        self._has_news = Event()

    def answer(self, asked: Request) -> dict[str, Any]:
        """Score every row, or refuse them all."""
        names = self.model.input_names
        cells = _cells(asked.rows, names)
        typed, notes = self._typed(self._columns(cells))
        scores = self.model.score_columns(typed, uncertainty=asked.uncertainty)
        table = {name: column.tolist() for name, column in scores.items()}
        reasons: Table = {}
        if asked.reasons and asked.rows:
            frame = pd.DataFrame(cells, columns=names, dtype=object)
            reasons = top_reasons(self.model, frame, asked.reasons).to_dict("list")
        notes += self._keep(asked.rows, table)
        self._latest.extend(row.copy() for row in cells[-DRIFT_ROWS:])
        self._has_news.set()
        table |= reasons
        rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        return {"model_id": self.model_id, "rows": rows} | ({"warnings": notes} if notes else {})

    def warm_up(self) -> None:
        """Load and compile now what the first request would have to wait for."""
        trees.expect_much_work()
        self.model.score_columns(made_up_rows(self.model), uncertainty=True)

    def new_drift(self) -> dict[str, tuple[float, float]]:
        """Return each column's index and weight, if there are enough rows and some are new."""
        if len(self._latest) < LEAST_DRIFT_ROWS or not self._has_news.is_set():
            return {}
        self._has_news.clear()
        model, raw = self.model, self._columns(np.array(self._latest.copy()))
        importance = model.measures.get("importance", {})
        return stability(model.profiles, model.root_columns(raw), importance)

    def openapi(self, secured: bool) -> dict[str, Any]:
        example = self.model.score_columns(made_up_rows(self.model), uncertainty=True)
        return openapi(self.model, self.model_id, example, secured)

    def _columns(self, cells: NDArray[np.object_]) -> Columns:
        return Columns(dict(zip(self.model.input_names, cells.T, strict=False)), len(cells))

    def _typed(self, raw: Columns) -> tuple[Columns, list[str]]:
        """A caller can mend a cell and ask again, so none that is unreadable counts as missing."""
        typed, changes = self.model.intake.examine(raw)
        for change in changes:
            if change.n_unreadable:
                raise InputError(_unreadable(change, raw[change.column], typed[change.column]))
            if change.refused:
                raise InputError(change.message)
        return typed, [change.message for change in changes]

    def _keep(self, rows: Sequence[Row], scores: Table) -> list[str]:
        """Put the scores on record. If that fails, the caller still gets them, and is told."""
        if self._record is None:
            return []
        ids = [level(row.get(self.model.config.data.id_column or "")) for row in rows]
        if named := [at for at, name in enumerate(ids) if name is not None]:
            kept = {name: [column[at] for at in named] for name, column in scores.items()}
            try:
                self._record([name for name in ids if name is not None], kept)
            except OSError as error:
                return [f"These scores are not on record: {error.strerror}."]
        return []


def _unreadable(change: Change, raw: Raw, typed: Column) -> str:
    place = "" if isinstance(typed, Levels) else f"rows[{unreadable(raw, typed)[0]}]: "
    fault = "cannot be read as in training. Correct it, or send null if it is unknown."
    return f"{place}{change.column!r} {fault}"


def _cells(rows: Sequence[Row], names: list[str]) -> NDArray[np.object_]:
    cells = np.empty((len(rows), len(names)), dtype=object)
    needed = set(names)
    for at, row in enumerate(rows):
        try:
            if not needed <= row.keys():  # they may be there in another spelling
                row = {name: cell for name, [cell] in record_columns(row, names).items()}
            cells[at] = np.fromiter(map(row.__getitem__, names), object, len(names))
        except InputError as error:
            raise InputError(f"rows[{at}]: {error} Send null for what is unknown.") from error
    return cells
