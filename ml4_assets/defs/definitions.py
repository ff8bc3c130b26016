"""Puts an experiment's assets, jobs and sensors together."""

from os import PathLike
from pathlib import Path

import dagster as dg

from ml4_assets.config import Ml4Config
from ml4_assets.defs.assets import assets_of
from ml4_assets.defs.events import escaped
from ml4_assets.defs.loaded import Loaded, broken_key
from ml4_assets.defs.runs import EXPERIMENT_TAG
from ml4_assets.defs.sensors import alert_sensor, source_sensor
from ml4_assets.errors import InputError
from ml4_assets.operations.home import experiment_names, safe_name
from ml4_assets.operations.redaction import redact


def experiment_definitions(
    name: str, cfg: Ml4Config, home: str | PathLike[str] = "ml4_home"
) -> dg.Definitions:
    """Define one experiment, to be merged into a Dagster project under any executor.

    Parameters
    ----------
    name
        The group and key prefix of its assets, and its name for the `ml4` commands.
    cfg
        A source and a target are enough. The rest is decided at the first materialisation.
    home
        The folder that holds the store. Nothing is written to it until a run.

    Returns
    -------
    Its assets with their checks, its jobs, and sensors for new rows and for alerts.

    Examples
    --------
    >>> cfg = Ml4Config(source={"asset": "shop/orders"}, data={"target_column": "returned"})
    >>> defs = experiment_definitions("returns", cfg)
    >>> defs.assets[0].key, defs.assets[0].dependency_keys
    (AssetKey(['returns', 'raw_frame']), {AssetKey(['shop', 'orders'])})
    """
    folder = Path(home).expanduser().resolve()
    return definitions_of(Loaded.of(folder, name, cfg.model_copy(deep=True), True))


def build_definitions(home: str | PathLike[str], *, is_guest: bool = True) -> dg.Definitions:
    """Define every experiment that has a YAML file in a home.

    Parameters
    ----------
    home
        The folder that holds `experiments/` and the store.
    is_guest
        Whether these definitions join a project that defines the assets which they read. If not,
        such a source gives the rows that it last gave there.

    Returns
    -------
    What `experiment_definitions` gives for each, or for a broken file one asset that says why.

    Examples
    --------
    >>> build_definitions("an/empty/home").assets
    []
    """
    folder, parts = Path(home).expanduser().resolve(), [dg.Definitions()]
    for name in experiment_names(folder):
        try:
            parts.append(definitions_of(Loaded.of(folder, name, None, is_guest)))
        except InputError as error:
            why = escaped(redact(f"{error} Then reload the definitions."))
            # It cannot be run, so it leaves no trace behind.
            spec = dg.AssetSpec(broken_key(name), group_name=safe_name(name), description=why)
            parts.append(dg.Definitions(assets=[spec]))
    return dg.Definitions.merge(*parts)


def definitions_of(loaded: Loaded) -> dg.Definitions:
    jobs = [
        dg.define_asset_job(
            f"{loaded.name}_{job}", [*map(loaded.key, assets)], tags={EXPERIMENT_TAG: loaded.name}
        )
        for job, assets in loaded.experiment.jobs.items()
    ]
    sensors = [source_sensor(loaded, jobs), alert_sensor(loaded)]
    return dg.Definitions(assets=assets_of(loaded), jobs=jobs, sensors=sensors)
