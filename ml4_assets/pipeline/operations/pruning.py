"""Frees the space that old models take, and keeps the record of them."""

from pathlib import Path

from ml4_assets.pipeline.operations.experiment import CHAMPION, PREDICTOR, Experiment
from ml4_assets.pipeline.operations.landing import RETIRED
from ml4_assets.pipeline.operations.survey import Survey
from ml4_assets.store.disk import abandoned
from ml4_assets.store.slot import Slot

_MODELS = ("evaluation_model", PREDICTOR)


def prunable(experiment: Experiment, keep: int) -> list[Slot]:
    """Return all models but the newest ``keep`` windows', the champion's and its successor's."""
    survey = Survey(experiment)
    keys = [slot.partition for slot, _ in survey.predictors()]
    champion, contender = survey.stored(experiment.slot(CHAMPION)), survey.contender()
    spared = {
        *keys[:keep],
        champion and champion.inputs.get("model"),
        contender and contender.partition,
    }
    slots = [experiment.slot(asset, key) for key in keys if key not in spared for asset in _MODELS]
    return [slot for slot in slots if (found := survey.stored(slot)) and found.file_hashes]


def litter(experiment: Experiment) -> list[Path]:
    return [*abandoned(experiment.folder), *experiment.folder.glob(f"*/*{RETIRED}")]
