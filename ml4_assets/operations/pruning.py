"""Finds what the store no longer needs: old models, and files of partitions that are gone."""

from functools import cache
from pathlib import Path

from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.experiment import (
    CHAMPION,
    EVALUATION_MODEL,
    PREDICTOR,
    Experiment,
)
from ml4_assets.operations.windows import now
from ml4_assets.store.catalogue import UNPARTITIONED
from ml4_assets.store.disk import abandoned
from ml4_assets.store.record import model_id
from ml4_assets.store.slot import WHOLE, Slot

_MODELS = (EVALUATION_MODEL, PREDICTOR)
_RETIRED = ".retired"


def prunable(experiment: Experiment, keep: int) -> list[Slot]:
    """Return all models but the newest ``keep`` windows', the champion's and its successor's."""
    keys = [slot.partition for slot, _ in experiment.built(PREDICTOR)]
    champion, contender = experiment.slot(CHAMPION).usable(), StoreState(experiment).contender()
    spared = {
        *keys[:keep],
        champion and champion.inputs.get("model"),
        contender and contender.partition,
    }
    slots = [experiment.slot(asset, key) for key in keys if key not in spared for asset in _MODELS]
    return [slot for slot in slots if (found := slot.usable()) and found.file_hashes]


def old_models(experiment: Experiment, keep: int, pruned: list[Slot]) -> list[Path]:
    """Return all models but the newest ``keep``, the champion, and the predictors that stay."""
    spared = {
        model_id(slot.partition, found)
        for slot, found in experiment.built(PREDICTOR)
        if slot not in pruned
    }
    gone = {model_id(slot.partition, slot.require()) for slot in pruned}
    models = [model for model in experiment.models.newest_first() if model.id not in gone]
    spared |= {experiment.champion_id() or "", *(model.id for model in models[:keep])}
    return [model.path for model in experiment.models.newest_first() if model.id not in spared]


def leftover_files(experiment: Experiment) -> list[Path]:
    """Return the files that killed writers left behind, and those that were retired."""
    return [*abandoned(experiment.folder), *experiment.folder.glob(f"*/*{_RETIRED}")]


def retire_old_partitions(experiment: Experiment) -> None:
    """Set aside files whose keys are no partitions any more, since SQL would count them twice."""
    known = cache(lambda windows: set(windows.up_to(now())) if windows else {WHOLE})
    for path in experiment.folder.glob("[!.]*/*.duckdb"):
        if path.parent.name in UNPARTITIONED:
            continue
        asset, _, key = path.stem.rpartition(".")  # verdicts are named for their asset
        if key not in known(experiment.windows(asset or path.parent.name)):
            path.replace(path.with_suffix(_RETIRED))
