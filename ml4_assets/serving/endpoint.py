"""One model, answering requests. It knows nothing of HTTP."""

from collections import deque
from collections.abc import Callable, Sequence
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ml4_assets.columns import Columns, Levels
from ml4_assets.columns.cells import level
from ml4_assets.columns.frames import record_columns
from ml4_assets.columns.values import unreadable
from ml4_assets.errors import InputError
from ml4_assets.evaluation.drift import MIN_ROWS, column_drift
from ml4_assets.model import Model, trees
from ml4_assets.operations.scoring.reasons import top_reasons
from ml4_assets.serving.messages import Request, openapi
from ml4_assets.serving.rehearsal import made_up_rows
from ml4_assets.steps.basic.clean import Cleaned

DRIFT_ROWS = 1_000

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
        typed = self._typed(Columns(dict(zip(names, cells.T, strict=True)), len(cells)))
        scores = self.model.score_columns(typed, uncertainty=asked.uncertainty)
        table, notes = {name: column.tolist() for name, column in scores.items()}, list[str]()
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

    def new_drift(self) -> pd.DataFrame | None:
        """Measure the latest rows against training's, if there are enough and some are new."""
        if len(self._latest) < MIN_ROWS or not self._has_news.is_set():
            return None
        self._has_news.clear()
        rows = np.array(self._latest.copy())
        return column_drift(self.model, pd.DataFrame(rows, None, self.model.input_names, object))

    def openapi(self, secured: bool) -> dict[str, Any]:
        example = self.model.score_columns(made_up_rows(self.model), uncertainty=True)
        return openapi(self.model, self.model_id, example, secured)

    def _typed(self, raw: Columns) -> Columns:
        """A caller can mend a cell and ask again, so none that is unreadable counts as missing."""
        typed = Cleaned(self.model.chain.steps[0].transform(raw), raw.n_rows)
        for name, column in typed.items():
            if isinstance(column, Levels) or (raw.n_rows == 1 and column[0] == column[0]):
                continue
            if len(lost := unreadable(raw[name], column)):
                kind = "date" if column.dtype.kind == "M" else "number"
                raise InputError(
                    f"rows[{lost[0]}]: {name!r} cannot be read as a {kind}. "
                    "Correct it, or send null if it is unknown."
                )
        return typed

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
