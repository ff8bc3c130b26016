"""A job for each phase: an experiment's phases differ in their partitions."""

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition

from ml4_assets.operations.building.schedule import PHASES, Task
from ml4_assets.operations.experiment import PREDICTIONS, Experiment
from ml4_assets.resources.experiment import SCANNED_TAG
from ml4_assets.store.slot import WHOLE

EXPERIMENT_TAG = "ml4/experiment"
ATTEMPT_TAG = "ml4/attempt"

Job = UnresolvedAssetJobDefinition


def jobs_of(experiment: Experiment) -> list[Job]:
    return [
        dg.define_asset_job(
            f"{experiment.name}_{phase}",
            [dg.AssetKey([experiment.name, asset]) for asset in assets],
            tags={EXPERIMENT_TAG: experiment.name},
        )
        for phase, assets in PHASES.items()
        if experiment.data_windows or PREDICTIONS not in assets
    ]


def request(experiment: Experiment, task: Task) -> dg.RunRequest:
    return dg.RunRequest(
        job_name=f"{experiment.name}_{task.phase}",
        partition_key=None if task.partition == WHOLE else task.partition,
        asset_selection=[dg.AssetKey([experiment.name, asset]) for asset in task.assets],
        tags={ATTEMPT_TAG: task.attempt, SCANNED_TAG: "true"},
    )
