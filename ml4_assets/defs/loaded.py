"""An experiment as Dagster loads it, perhaps before any of its data exists."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

import dagster as dg

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, Ml4Error
from ml4_assets.operations.creation import completed
from ml4_assets.operations.experiment import Experiment, implied, read_config
from ml4_assets.operations.home import checked_name, safe_name
from ml4_assets.operations.windows import now
from ml4_assets.store.manifest import digest

_SERVERS = ("DAGSTER_IS_DEV_CLI", "DAGSTER_LOCATION_NAME")
"""Dagster sets one of these variables where it loads definitions for its UI."""


@dataclass(frozen=True)
class Loaded:
    experiment: Experiment
    """Gives the graph its shape. Runs read the config afresh."""
    declared: Ml4Config | None = None
    """The config, if it is kept in code and not in the home."""
    is_guest: bool = False
    """Whether it is in the user's project, where the assets that it reads are defined."""
    is_component: bool = False

    @classmethod
    def of(cls, home: Path, name: str, declared: Ml4Config | None, is_guest: bool) -> Self:
        cfg = implied(declared) if declared else read_config(home, name)
        if cfg.question.is_asked and not cfg.related.tables:
            raise InputError(
                f"The question of {name} needs related.tables, since each becomes an asset. "
                "List them, or have `ml4 run DATABASE --for-each TABLE ...` find them."
            )
        if not (cfg.has_source and cfg.data.target_column):
            raise InputError(f"The config of {name} must name a source and data.target_column.")
        if cfg.operations.partition and not cfg.operations.first_partition:
            first = _first_partition(Experiment(home, name, cfg))
            cfg = cfg.updated(operations={"first_partition": first})
        return cls(Experiment(home, checked_name(name), cfg), declared, is_guest)

    @property
    def name(self) -> str:
        return self.experiment.name

    @property
    def options_key(self) -> str:
        """The launchpad has one entry for all YAML files, and one for each config in code."""
        return f"ml4_{self.name}" if self.declared else "ml4"

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.name, asset])

    def unlisted(self, experiment: Experiment) -> str | None:
        """Say so if the experiment has windows before those that Dagster knows."""
        ours, listed = experiment.data_windows, self.experiment.data_windows
        if ours and listed and ours.first < listed.first:
            return f"The windows begin on {ours.first}. Choose Reload definitions to build them."
        return None

    def upstream(self, asset: str) -> dict[str, dg.AssetKey]:
        """Return the user's assets that one of ours reads, as the config names them."""
        locations = self.experiment.assets[asset].reads if self.is_guest else ()
        return {at.asset: dg.AssetKey.from_user_string(at.asset) for at in locations if at.asset}


def broken_key(name: str) -> dg.AssetKey:
    """Name the asset that stands for an experiment which cannot be loaded."""
    return dg.AssetKey([safe_name(name), f"broken_config_{digest(name)[:6]}"])


def _first_partition(experiment: Experiment) -> date:
    """Dagster needs it now: take the one decided, or else look at the rows."""
    with suppress(Ml4Error):
        if decided := read_config(experiment.home, experiment.name).operations.first_partition:
            return decided
    with suppress(Ml4Error):
        if found := completed(experiment).operations.first_partition:
            return found
    # There are no rows yet. The UI would backfill every window that it lists, so it gets today's
    # alone. A caller in Python names the window, so any will do.
    return now().date() if any(map(os.environ.get, _SERVERS)) else date(2000, 1, 1)
