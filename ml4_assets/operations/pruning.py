"""Finds what the store no longer needs: old models, and files of partitions that are gone."""

from functools import cache
from pathlib import Path

from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.experiment import CHAMPION, EVALUATION_MODEL, PREDICTOR, Experiment
from ml4_assets.operations.windows import now
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.catalogue import UNPARTITIONED
from ml4_assets.store.disk import abandoned

_MODELS = (EVALUATION_MODEL, PREDICTOR)
_RETIRED = ".retired"


def prunable(experiment: Experiment, keep: int) -> list[AssetFile]:
    """Return all models but the newest ``keep`` windows', the champion's and its successor's."""
    keys = [file.partition for file, _ in experiment.built(PREDICTOR)]
    champion, challenger = experiment.file(CHAMPION).usable(), StoreState(experiment).challenger()
    spared = {*keys[:keep], champion and champion.window, challenger and challenger.partition}
    files = [experiment.file(asset, key) for key in keys if key not in spared for asset in _MODELS]
    return [file for file in files if (found := file.usable()) and found.file_hashes]


def old_models(experiment: Experiment, keep: int, pruned: list[AssetFile]) -> list[Path]:
    """Return all models but the newest ``keep``, the champion, and the predictors that stay."""
    spared = {found.model_id for file, found in experiment.built(PREDICTOR) if file not in pruned}
    gone, models = {file.require().model_id for file in pruned}, experiment.models
    spared |= {experiment.champion_id() or "", *[i for i in models if i not in gone][:keep]}
    return [model.path for model in models.values() if model.id not in spared]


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
