"""Puts a home's assets, jobs, sensors and resources together."""

from os import PathLike
from pathlib import Path

import dagster as dg

from ml4_assets.defs.alerts import alert_sensor
from ml4_assets.defs.assets import assets_of, broken_asset
from ml4_assets.defs.jobs import jobs_of
from ml4_assets.defs.sensors import source_sensor
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.home import experiment_names
from ml4_assets.resources.experiment import Experiments
from ml4_assets.resources.notifier import Notifier
from ml4_assets.resources.store import StoreIOManager


def build_definitions(home: str | PathLike[str]) -> dg.Definitions:
    """Define every experiment of a home. One whose YAML is broken shows as one failing asset."""
    folder = Path(home).expanduser().resolve()
    parts = [shared_definitions(folder), dg.Definitions(sensors=[alert_sensor])]
    for name in experiment_names(folder):
        try:
            parts.append(experiment_definitions(Experiment.load(folder, name)))
        except InputError as error:
            parts.append(dg.Definitions(assets=[broken_asset(name, error)]))
    return dg.Definitions.merge(*parts)


def experiment_definitions(experiment: Experiment) -> dg.Definitions:
    jobs = jobs_of(experiment)
    return dg.Definitions(
        assets=assets_of(experiment), jobs=jobs, sensors=[source_sensor(experiment, jobs)]
    )


def shared_definitions(home: Path) -> dg.Definitions:
    return dg.Definitions(
        resources={
            "ml4": Experiments(home=str(home)),
            "ml4_store": StoreIOManager(home=str(home)),
            "ml4_notifier": Notifier(home=str(home)),
        },
        # A process for each step would import the ML libraries and read the rows anew each time.
        executor=dg.in_process_executor,
    )
