"""Loads from one of the user's assets only the partitions that have changed."""

import time

import dagster as dg

from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.opening import hand_over, received
from ml4_assets.store.disk import locked, write_text

_OVERLAP_SECONDS = 60  # events are recorded a little after their timestamps
_MOST_EVENTS = 10_000


def fetch(context: dg.AssetExecutionContext, experiment: Experiment, asset: str) -> None:
    """Load the asset. A partition's run takes only what was materialised since the last fetch."""
    key, instance = dg.AssetKey.from_user_string(asset), context.instance
    partitions = context.job_def.asset_layer.get(key).partitions_def
    every = changed = {*partitions.get_partition_keys(None, instance)} if partitions else {None}
    mark, frames = received(experiment, asset) / ".fetched", {}
    with locked(mark.with_name(".lock")):
        started, has_events = time.time(), instance.fetch_materializations(key, 1).records
        if context.assets_def.partitions_def and has_events and mark.exists():
            since = float(mark.read_text()) - _OVERLAP_SECONDS
            recent = dg.AssetRecordsFilter(key, after_timestamp=since)
            if not (events := instance.fetch_materializations(recent, _MOST_EVENTS)).has_more:
                changed = every & {record.partition_key for record in events.records}
        for partition in changed:
            try:
                frames[partition] = context.load_asset_value(key, partition_key=partition)
            except FileNotFoundError:  # it has not been materialised
                continue
            except dg.DagsterInvariantViolationError as error:
                raise InputError(
                    f"The IO manager of {asset} cannot load it by its key. ({error}) Give it one "
                    "that keeps it between runs, as the in-memory one does not."
                ) from error
        hand_over(experiment, asset, frames, every - changed)
        write_text(mark, str(started))
