"""Run assets through Dagster itself."""

import dagster as dg

import ml4_assets as ml4
from ml4_assets.defs.launch import instance_of


def materialise(home, assets, partition=None, **config):
    """Launch assets as the UI does, with none of the command line's planning."""
    job = ml4.build_definitions(home.path).resolve_implicit_global_asset_job_def()
    return job.execute_in_process(
        {"resources": {"ml4": {"config": {"home": str(home.path), **config}}}},
        instance_of(home.path),
        partition,
        asset_selection=[dg.AssetKey(["orders", asset]) for asset in assets],
        raise_on_error=False,
    )


def tick(definitions, instance, sensor="orders_source"):
    context = dg.build_sensor_context(instance, definitions=definitions)
    return definitions.resolve_sensor_def(sensor).evaluate_tick(context)


def run_until_idle(definitions, instance):
    """Do what the daemon does, and return each run's job and partition."""
    launched = []
    while requests := tick(definitions, instance).run_requests:
        for request in requests:
            launched.append((request.job_name.removeprefix("orders_"), request.partition_key))
            definitions.resolve_job_def(request.job_name).execute_in_process(
                instance=instance,
                asset_selection=request.asset_selection,
                tags=request.tags,
                raise_on_error=False,
            )
    return launched
