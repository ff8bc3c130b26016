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
from ml4_assets.operations.models.unseen_rows import ComparedModel, on_unseen_rows
from ml4_assets.operations.scoring.reasons import segment_names
from ml4_assets.pipeline.stages import UNREAD
from ml4_assets.store import catalogue
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.manifest import digest

OVERALL = "(all)"
_VIEWS = (catalogue.DIFFERING_SETTINGS, catalogue.COMPARISONS)
# These sections say how a model is run and watched, and not what it learns.
_OPERATING = {"checks", "operations", "score"}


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
            stored = Artifact.of(rows, {}, place=f"{experiment.name}/{view}", inputs={})
            stored.write(experiment.folder / view / f"{name}.duckdb", WHOLE)
        catalogue.refresh(experiment.home)


def stored_comparisons(experiment: Experiment) -> list[Comparison]:
    """Return what `ml4 compare` and the check `challenger` have found, the newest first."""

    def read(path: Path) -> Comparison:
        settings, scores = (Artifact.read(experiment.folder / v / path.name).rows for v in _VIEWS)
        return Comparison(scores, settings)

    found = map(read, (experiment.folder / catalogue.COMPARISONS).glob("*.duckdb"))
    return sorted(found, key=lambda each: each.scores["compared_at"].iloc[0], reverse=True)


def compare(
    models: Sequence[ComparedModel], frame: pd.DataFrame, by: str | None, metric: str | None = None
) -> tuple[Comparison, list[Difference]]:
    """Compare each model with the first, and also return the overall differences.

    The metric is by default the first's. With ``by``, each segment of that column is compared too.
    """
    scored, cfg = on_unseen_rows(models, frame), models[0].model.config
    metric = metric or metric_name(cfg)
    if np.isnan(scored[0].value(METRICS[metric])):
        metric = loss_name(bool(scored[0].data.classes))
    parts = {OVERALL: np.arange(len(scored[0].data))}
    if by is not None:
        cells = pd.Series(frame_columns(frame, [by])[by]).take(scored[0].data.origin)
        names, order = segment_names(cells.reset_index(drop=True), by, cfg)
        parts |= {name: np.flatnonzero(names == name) for name in pd.unique(names[order])}
    lines, overall = [], []
    for each, own in zip(models[1:], scored[1:], strict=True):
        for segment, rows in parts.items():
            found = difference(own.take(rows), scored[0].take(rows), METRICS[metric])
            overall += [found] if segment == OVERALL else []
            where = {"segment_column": by, "segment": segment, "rows": len(rows), "metric": metric}
            lines.append({"reference": models[0].name, "model": each.name, **where, **_row(found)})
    scores = pd.DataFrame(lines).astype({"segment_column": "string"})
    return Comparison(scores.assign(compared_at=datetime.now(UTC)), _settings(models)), overall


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


def _settings(models: Sequence[ComparedModel]) -> pd.DataFrame:
    def flat(each: ComparedModel) -> dict[str, str]:
        sections = each.model.config.model_dump(mode="json", exclude=_OPERATING)
        return {
            setting: json.dumps(value, ensure_ascii=False)
            for section, keys in sections.items()
            for key, value in keys.items()
            if (setting := f"{section}.{key}") not in UNREAD or section == "source"
        }

    first = flat(models[0])
    lines = [
        (models[0].name, each.name, setting, first[setting], value)
        for each in models[1:]
        for setting, value in flat(each).items()
        if value != first[setting]
    ]
    columns = ["reference", "model", "setting", "reference_value", "value"]
    return pd.DataFrame(lines, columns=columns).astype("string")
