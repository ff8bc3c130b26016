"""Time windows in Dagster's terms."""

import warnings

import dagster as dg

from ml4_assets.pipeline.operations.windows import Windows, now

_CRON = {
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 1",
    "monthly": "0 0 1 * *",
    "quarterly": "0 0 1 1,4,7,10 *",
}
_MARGIN = 400  # windows that may pass before the definitions are loaded again


def partitions_of(windows: Windows | None) -> dg.TimeWindowPartitionsDefinition | None:
    if windows is None:
        return None
    # The offset makes a partition of the window that is still open.
    return dg.TimeWindowPartitionsDefinition(
        start=windows.first, fmt="%Y-%m-%d", cron_schedule=_CRON[windows.cadence], end_offset=1
    )


def all_up_to(windows: Windows | None, end_offset: int = 0) -> dg.PartitionMapping | None:
    """Map a partition to every upstream one from the first. Dagster has no unbounded offset."""
    if windows is None:
        return None
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return dg.TimeWindowPartitionMapping(
            start_offset=-len(windows.up_to(now())) - _MARGIN,
            end_offset=end_offset,
            allow_nonexistent_upstream_partitions=True,
        )
