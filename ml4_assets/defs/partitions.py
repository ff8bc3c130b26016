"""Time windows in Dagster's terms."""

import math
from contextlib import suppress
from datetime import datetime, timedelta

import dagster as dg

from ml4_assets.errors import Ml4Error
from ml4_assets.operations.experiment import FROZEN, Experiment
from ml4_assets.operations.source.scanned import ScannedSource
from ml4_assets.operations.windows import Windows, now
from ml4_assets.pipeline.asset import Asset

_CRON = {
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 1",
    "monthly": "0 0 1 * *",
    "quarterly": "0 0 1 1,4,7,10 *",
}
_DAYS = {"daily": 1, "weekly": 7, "monthly": 31, "quarterly": 92}
_QUIET, _AHEAD = timedelta(days=366), timedelta(days=3 * 366)


def partitions_of(windows: Windows | None) -> dg.TimeWindowPartitionsDefinition | None:
    if windows is None:
        return None
    # The offset makes a partition of the window that is still open.
    return dg.TimeWindowPartitionsDefinition(
        start=windows.first, fmt="%Y-%m-%d", cron_schedule=_CRON[windows.cadence], end_offset=1
    )


def mapping_between(experiment: Experiment, asset: Asset, on: Asset) -> dg.PartitionMapping | None:
    """Say which partitions of ``on`` an asset reads, where that is more than its own window."""
    own, training = experiment.windows(asset.name), experiment.training_windows
    if asset.name == FROZEN and training and on.windows:
        keys = experiment.feeding(training.key(str(experiment.cfg.operations.frozen_recipe)))
        return dg.SpecificPartitionsPartitionMapping(keys) if keys else None  # or not yet listed
    if not (own and training and on.windows):
        return None
    # Dagster counts offsets in the downstream asset's windows.
    since_trained, last = math.ceil(_DAYS[training.cadence] / _DAYS[own.cadence]), 0
    if asset.windows == "data" and on.windows == "training":
        reach, last = since_trained, -1
    elif asset.name == experiment.forward and experiment.cfg.temporal.enabled is not False:
        reach = since_trained
    elif asset.windows == "training" and on.windows == "data":
        reach = _reach(experiment, own)
    else:
        return None
    return dg.TimeWindowPartitionMapping(-reach, last, allow_nonexistent_upstream_partitions=True)


def _reach(experiment: Experiment, windows: Windows) -> int:
    """Count the windows before the last that will learn: Dagster cannot say "all earlier ones".

    A backfill grows by this count too, up to today. So it ends with rows that ended long ago, and
    for others it leaves room for the windows that come before the definitions are next loaded.
    """
    with suppress(Ml4Error):
        newest = ScannedSource(experiment).newest()
        if newest and datetime.fromisoformat(newest) < now() - _QUIET:
            return len(windows.up_to(newest)[1:])
    return len(windows.up_to(now())) + _AHEAD.days // _DAYS[windows.cadence]
