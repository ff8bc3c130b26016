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
