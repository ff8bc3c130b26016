"""Loads from one of the user's assets only the partitions that have changed."""

import time
from contextlib import suppress
from itertools import pairwise
from typing import Any

import dagster as dg

from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.opening import hand_over, received
from ml4_assets.store.disk import locked, write_text

DEFAULT_MANAGER = "io_manager"
_OVERLAP_SECONDS = 60  # events are recorded a little after their timestamps
_MOST_EVENTS = 10_000


def fetch(
    context: dg.AssetExecutionContext, experiment: Experiment, asset: str, argument: str
) -> None:
    """Load the asset. A partition's run takes only what was materialised since the last fetch."""
    key, instance = dg.AssetKey.from_user_string(asset), context.instance
    every: set[str | None] = {None}
    with suppress(dg.DagsterInvariantViolationError):  # it has no partitions
        partitions = context.asset_partitions_def_for_input(argument)
        every = {*partitions.get_partition_keys(None, instance)}
    mark, changed = received(experiment, asset) / ".fetched", every
    with locked(mark.with_name(".lock")):
        started, has_events = time.time(), instance.fetch_materializations(key, 1).records
        if frames := _in_memory(context, key):
            changed = set(frames)
        elif context.assets_def.partitions_def and has_events and mark.exists():
            since = float(mark.read_text()) - _OVERLAP_SECONDS
            recent = dg.AssetRecordsFilter(key, after_timestamp=since)
            if not (events := instance.fetch_materializations(recent, _MOST_EVENTS)).has_more:
                changed = every & {record.partition_key for record in events.records}
        for partition in changed - set(frames):
            try:
                frames[partition] = context.load_asset_value(key, partition_key=partition)
            except FileNotFoundError:  # it has not been materialised
                continue
            except dg.DagsterInvariantViolationError as error:
                raise InputError(
                    f"The IO manager of {asset} cannot load it by its key. ({error}) An in-memory "
                    f"one must be the resource {DEFAULT_MANAGER!r}, and {asset} in the same run."
                ) from error
        hand_over(experiment, asset, frames, every - changed)
        write_text(mark, str(started))


def _in_memory(context: dg.AssetExecutionContext, key: dg.AssetKey) -> dict[str | None, Any]:
    """Return what this run has left of an asset in memory, where it is known by step and output."""
    manager, run_id = getattr(context.resources, DEFAULT_MANAGER), context.run.run_id
    if not isinstance(manager, dg.InMemoryIOManager):
        return {}
    kinds = {dg.DagsterEventType.HANDLED_OUTPUT, dg.DagsterEventType.ASSET_MATERIALIZATION}
    events = [entry.get_dagster_event() for entry in context.instance.all_logs(run_id, kinds)]
    for made, handled in pairwise(events):
        output: Any = handled.event_specific_data
        if made.asset_key == key and getattr(output, "manager_key", None) == DEFAULT_MANAGER:
            with (
                dg.build_output_context(made.step_key, output.output_name, run_id=run_id) as place,
                dg.build_input_context(upstream_output=place) as request,
            ):
                return {made.partition: manager.load_input(request)}
    return {}
