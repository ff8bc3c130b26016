"""Compares stored models, and keeps the result for SQL and the report."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.columns.frames import frame_columns
from ml4_assets.evaluation.headline import loss_name
from ml4_assets.evaluation.paired import Difference, difference
from ml4_assets.model.metrics import METRICS, metric_name
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.models.unseen_rows import Rival, on_unseen_rows
from ml4_assets.operations.scoring.segment_names import segment_names
from ml4_assets.pipeline.stages import UNREAD
from ml4_assets.store import catalogue
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.manifest import digest
from ml4_assets.store.slot import WHOLE

OVERALL = "(all)"
# These sections say how a model is run and watched, and not what it learns.
_OPERATING = ("checks", "operations", "score")


@dataclass(frozen=True, eq=False)
class Comparison:
    scores: pd.DataFrame
    """A row for each model but the reference, overall and then for each segment."""
    settings: pd.DataFrame
    """A row for each setting in which a model differs from the reference."""

    def save(self, experiment: Experiment) -> None:
        """Replace any earlier comparison of the same models by the same column."""
        name = digest(self.scores[["reference", "model", "segment_column"]].to_json())[:16]
        for view, rows in zip(_VIEWS, (self.settings, self.scores), strict=True):
            rows = rows.assign(comparison_id=pd.Series(name, rows.index, "string"))
            stored = Artifact.of(rows, {}, slot=f"{experiment.name}/{view}", inputs={})
            stored.write(experiment.folder / view / f"{name}.duckdb", WHOLE)
        catalogue.refresh(experiment.home)


_VIEWS = (catalogue.DIFFERING_SETTINGS, catalogue.COMPARISONS)


def stored_comparisons(experiment: Experiment) -> list[Comparison]:
    """Return what `ml4 compare` and the check `challenger` have found, the newest first."""

    def read(path: Path) -> Comparison:
        settings, scores = (Artifact.read(experiment.folder / v / path.name).rows for v in _VIEWS)
        return Comparison(scores, settings)

    found = map(read, (experiment.folder / catalogue.COMPARISONS).glob("*.duckdb"))
    return sorted(found, key=lambda each: each.scores["compared_at"].iloc[0], reverse=True)


def compare(
    rivals: Sequence[Rival], frame: pd.DataFrame, by: str | None, metric: str | None = None
) -> tuple[Comparison, list[Difference]]:
    """Compare each rival with the first, and also return the overall differences.

    The metric is by default the first's. With ``by``, each segment of that column is compared too.
    """
    scored, cfg = on_unseen_rows(rivals, frame), rivals[0].model.config
    metric = metric or metric_name(cfg)
    if np.isnan(scored[0].value(METRICS[metric])):
        metric = loss_name(bool(scored[0].data.classes))
    parts = {OVERALL: np.arange(len(scored[0].data))}
    if by is not None:
        cells = pd.Series(frame_columns(frame, [by])[by]).take(scored[0].data.origin)
        names, order = segment_names(cells.reset_index(drop=True), by, cfg)
        parts |= {name: np.flatnonzero(names == name) for name in pd.unique(names[order])}
    lines, overall = [], []
    for rival, own in zip(rivals[1:], scored[1:], strict=True):
        for segment, rows in parts.items():
            found = difference(own.take(rows), scored[0].take(rows), METRICS[metric])
            overall += [found] if segment == OVERALL else []
            where = {"segment_column": by, "segment": segment, "rows": len(rows), "metric": metric}
            lines.append({"reference": rivals[0].name, "model": rival.name, **where, **_row(found)})
    scores = pd.DataFrame(lines).astype({"segment_column": "string"})
    return Comparison(scores.assign(compared_at=datetime.now(UTC)), _settings(rivals)), overall


def _row(found: Difference) -> dict[str, float | str]:
    low, high = (end if np.isfinite(end) else np.nan for end in found.interval())
    apart = low > 0 or high < 0
    return {
        "reference_score": found.reference,
        "score": found.score,
        "difference": found.score - found.reference,
        "low": low,
        "high": high,
        "verdict": ("better" if found.gain > 0 else "worse") if apart else "unclear",
    }


def _settings(rivals: Sequence[Rival]) -> pd.DataFrame:
    def flat(rival: Rival) -> dict[str, str]:
        return {
            f"{section}.{key}": json.dumps(value, ensure_ascii=False)
            for section, keys in rival.model.config.model_dump(mode="json").items()
            for key, value in (keys or {}).items()
            if section not in _OPERATING
            and (section == "source" or f"{section}.{key}" not in UNREAD)
        }

    lines, first = [], flat(rivals[0])
    for rival in rivals[1:]:
        own = flat(rival)
        for setting in first | own:
            before, after = first.get(setting, "null"), own.get(setting, "null")
            if before != after:
                lines.append((rivals[0].name, rival.name, setting, before, after))
    columns = ["reference", "model", "setting", "reference_value", "value"]
    return pd.DataFrame(lines, columns=columns).astype("string")
