"""Time windows in Dagster's terms."""

import math
import warnings

import dagster as dg

from ml4_assets.config.operations import OperationsConfig
from ml4_assets.operations.windows import Windows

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


def model_before(operations: OperationsConfig) -> dg.PartitionMapping:
    """Reach from a data partition back into the training window before its own."""
    data, training = _DAYS[operations.partition or "monthly"], _DAYS[operations.training_cadence]
    # Dagster counts offsets in the downstream asset's windows.
    reach = math.ceil(training / data)
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return dg.TimeWindowPartitionMapping(
            start_offset=-reach, end_offset=-1, allow_nonexistent_upstream_partitions=True
        )
