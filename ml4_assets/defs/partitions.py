"""Time windows in Dagster's terms."""

import math
from contextlib import suppress
from datetime import date

import dagster as dg

from ml4_assets.errors import Ml4Error
from ml4_assets.operations.experiment import Experiment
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
    if not (own and training and on.windows):
        return None
    # Dagster counts offsets in the downstream asset's windows.
    since_trained, last = math.ceil(_DAYS[training.cadence] / _DAYS[own.cadence]), 0
    if asset.windows == "data" and on.windows == "training":
        reach, last = since_trained, -1
    elif asset.name == experiment.forward and experiment.cfg.temporal.enabled is not False:
        reach = since_trained
    elif asset.windows == "training" and on.windows == "data":
        # A backfill grows by this reach too, so it goes no further than the rows do.
        reach = len(own.up_to(_newest(experiment))[1:])
    else:
        return None
    return dg.TimeWindowPartitionMapping(-reach, last, allow_nonexistent_upstream_partitions=True)


def _newest(experiment: Experiment) -> date | str:
    with suppress(Ml4Error):
        return ScannedSource(experiment).newest() or now()
    return now()
