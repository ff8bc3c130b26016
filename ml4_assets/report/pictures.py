"""The pictures of one stored asset, for the UI and for the report alike."""

from datetime import date

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.evaluation.drift import MIN_ROWS
from ml4_assets.operations.experiment import MEASURES, PAIRS
from ml4_assets.report import plots
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import Manifest


def pictures_of(file: AssetFile, artifact: Artifact, cfg: Ml4Config) -> plots.Pictures:
    """Draw an asset that was not skipped."""
    if file.asset == PAIRS:
        return plots.of_pairs(artifact.rows)
    if file.asset == MEASURES:
        return plots.of_measures(artifact.value())
    if "column_drift" in artifact.manifest.facts:
        return drift_of(file.partition, artifact.manifest, cfg)
    return {}


def drift_of(partition: str, predictions: Manifest, cfg: Ml4Config) -> plots.Pictures:
    """Draw a partition's drift, if it has rows enough for the check to judge."""
    shifts = predictions.facts.get("column_drift")
    if not shifts or predictions.n_rows < MIN_ROWS:
        return {}
    window = window_name(partition, cfg.operations.partition) or "the scored rows"
    return plots.of_drift(pd.DataFrame(shifts), cfg.checks.max_drift, window)


def window_name(key: str, cadence: str | None) -> str:
    if key == WHOLE:
        return ""
    day = date.fromisoformat(key)
    if cadence == "quarterly":
        return f"Q{(day.month + 2) // 3} {day.year}"
    if cadence == "monthly":
        return f"{day:%B %Y}"
    return f"{'the week of ' if cadence == 'weekly' else ''}{day.day} {day:%B %Y}"
