"""Puts scores on record, and finds the ones by which later rows judge a model."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from ml4_assets.columns import Ints, Strings, Times
from ml4_assets.columns.labels import class_codes
from ml4_assets.config import Ml4Config
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model.metrics import Metric, plain_decision
from ml4_assets.operations.experiment import PREDICTIONS
from ml4_assets.operations.source.row_ids import row_ids
from ml4_assets.operations.windows import now
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.labelled import row_times
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.record import Record, ScoreWriter

_PROBA = "proba_"


def note_scores(
    writer: ScoreWriter,
    ids: Strings,
    scores: pd.DataFrame,
    cfg: Ml4Config,
    partition: str | None = None,
    moment: datetime | Times | None = None,
    by: str = "predict",
) -> None:
    """Add the rows that have an id. Without a partition, they come from the command ``by``."""
    rows = pd.DataFrame(
        {
            "row_id": ids,
            "issued_at": np.full(len(ids), now() if moment is None else moment, "datetime64[us]"),
            "issued_by": PREDICTIONS if partition else by,
            "model_id": writer.model_id,
        }
    )
    kept = [name for name in scores if name == "prediction" or name.startswith(_PROBA)]
    rows = pd.concat([rows, scores[kept].reset_index(drop=True)], axis=1)[pd.notna(ids)]
    facts = {
        "question": _question(cfg),
        "learned_until": writer.model.manifest.facts.get("learned_until"),
    }
    if len(rows):
        writer.add(rows, partition or WHOLE, facts)


def first_scores(record: Record, cleaned: pd.DataFrame, cfg: Ml4Config) -> pd.DataFrame:
    """Return each row's first score from a model that had learned only from earlier rows.

    The index is the row's position. Rows that have no such score are absent.
    """
    ids, times = pd.Series(row_ids(cleaned, cfg)), row_times(cleaned, cfg)
    assert times is not None
    found, waiting = [], np.ones(len(ids), dtype=bool)
    for batch in record.holding(ids):
        facts, rows = batch.manifest.facts, batch.rows.drop_duplicates("row_id")
        if facts["question"] != _question(cfg):
            continue
        at = pd.Index(rows["row_id"]).get_indexer(ids)
        unseen = rows["issued_by"].iloc[0] == PREDICTIONS or times > (
            np.inf if facts["learned_until"] is None else facts["learned_until"]
        )
        if len(new := np.flatnonzero(waiting & (at >= 0) & unseen)):
            found.append(rows.take(at[new]).set_axis(new))
            waiting[new] = False
        if not waiting.any():
            break
    return pd.concat(found).sort_index() if found else pd.DataFrame()


@dataclass(frozen=True, eq=False)
class IssuedScores(Scored):
    """Scores from several models, whose labels were each chosen by a threshold of its own."""

    chosen: Ints

    @classmethod
    def of(cls, data: Dataset, issued: pd.DataFrame, cfg: Ml4Config) -> "IssuedScores":
        """Pair labelled rows with their scores. ``issued`` is indexed as ``data.origin`` is."""
        issued = issued.loc[data.origin]
        if not data.classes:
            scores = issued[["prediction"]].to_numpy(float)
            return cls(data, scores, plain_decision(cfg), np.zeros(len(data), dtype=int))
        # An earlier model may have known fewer classes, or spelled them otherwise.
        names = [name for name in issued if name.startswith(_PROBA)]
        labels = np.array([name.removeprefix(_PROBA) for name in names], dtype=object)
        matches = class_codes(labels, data.classes)[:, np.newaxis] == np.arange(len(data.classes))
        scores = issued[names].fillna(0).to_numpy(float) @ matches
        codes = class_codes(issued["prediction"].to_numpy(object), data.classes)
        chosen = np.where(np.isnan(codes), scores.argmax(axis=1), codes).astype(int)
        return cls(data, scores, plain_decision(cfg), chosen)

    def take(self, rows: Ints) -> "IssuedScores":
        part = super().take(rows)
        return IssuedScores(part.data, part.scores, part.decision, self.chosen[rows])

    def value(self, metric: Metric) -> float:
        if not metric.needs_labels:
            return super().value(metric)
        given = np.eye(self.data.y.n_classes)[self.chosen]
        return metric.score(self.data.y, given, self.data.weights, self.decision)


def _question(cfg: Ml4Config) -> list[object]:
    """Scores for another target, or under other ids, say nothing about these rows."""
    return [cfg.target, cfg.data.problem_type == "regression", cfg.data.id_column]
