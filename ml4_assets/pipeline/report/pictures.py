"""The pictures of one stored asset, for the UI and for the report alike."""

from contextlib import suppress
from dataclasses import replace

from ml4_assets.config import Ml4Config
from ml4_assets.errors import CheckFailedError, InputError
from ml4_assets.evaluation import plots
from ml4_assets.evaluation.drift import MIN_ROWS, column_drift
from ml4_assets.pipeline.operations.experiment import CLEANED, MEASURES, PREDICTIONS, PREDICTOR
from ml4_assets.pipeline.operations.products import value_of
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.manifest import Manifest
from ml4_assets.store.slot import Slot

SELECTION, PAIRS = "selection_survivors", "tgi_pairs"


def pictures_of(slot: Slot, artifact: Artifact, cfg: Ml4Config) -> plots.Pictures:
    """Draw an asset that was not skipped. Names are not yet masked."""
    if slot.asset == SELECTION:
        return plots.of_noise(artifact.rows.set_index("column_name")["noise_losses"].to_dict())
    if slot.asset == PAIRS:
        return plots.of_pairs(artifact.rows)
    if slot.asset == MEASURES:
        return plots.of_measures(value_of(artifact))
    if slot.asset == PREDICTIONS:
        return drift_of(slot, artifact.manifest, cfg)
    return {}


def drift_of(slot: Slot, predictions: Manifest, cfg: Ml4Config) -> plots.Pictures:
    """Draw a partition's drift, while the store holds the very rows and model that were scored."""
    inputs = predictions.inputs
    with suppress(CheckFailedError, InputError):
        cleaned = replace(slot, asset=CLEANED).load()
        predictor = replace(slot, asset=PREDICTOR, partition=inputs["model"]).load()
        versions = (cleaned.manifest.content_hash, predictor.manifest.build_key)
        is_same = versions == (inputs[CLEANED], inputs[PREDICTOR])
        if is_same and len(cleaned.rows) >= MIN_ROWS and (model := value_of(predictor)):
            shifts = column_drift(model, cleaned.rows)
            return plots.of_drift(shifts, cfg.checks.max_drift, slot.partition)
    return {}
