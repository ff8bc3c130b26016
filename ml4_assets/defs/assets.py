"""An experiment's assets, each with the checks that guard it."""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg

from ml4_assets.defs import events
from ml4_assets.defs.guest import GuestAsset
from ml4_assets.defs.loaded import Loaded
from ml4_assets.defs.partitions import mapping_between, partitions_of
from ml4_assets.defs.runs import SCANNED_TAG
from ml4_assets.defs.upstream import DEFAULT_MANAGER, fetch
from ml4_assets.errors import Ml4Error
from ml4_assets.operations.building import build_keys
from ml4_assets.operations.building.builder import Builder
from ml4_assets.operations.source.opening import NotReceivedError, hand_over
from ml4_assets.pipeline.asset import Asset
from ml4_assets.pipeline.tables import TableAsset
from ml4_assets.resources.options import RunOptions
from ml4_assets.resources.store import StoreIOManager, failure
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.manifest import digest

# Dagster lets assets share a resource key only if they hold the very same definition.
_OPTIONS = RunOptions().get_resource_definition()


def assets_of(loaded: Loaded) -> list[dg.AssetsDefinition]:
    """Define the assets, with their resources attached so that no project needs to know them."""
    store = StoreIOManager(home=str(loaded.experiment.home)).get_resource_definition()
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return [_asset(loaded, asset, store) for asset in loaded.experiment.assets.values()]


def _asset(loaded: Loaded, asset: Asset, store: dg.ResourceDefinition) -> dg.AssetsDefinition:
    shape, name, store_key = loaded.experiment, asset.name, f"ml4_store_{loaded.name}"
    key, partitions = loaded.key(name), partitions_of(shape.windows(name))
    upstream = loaded.upstream(name)
    deps = [
        dg.AssetDep(loaded.key(on.name), partition_mapping=mapping_between(shape, asset, on))
        for on in asset.inputs
    ]
    # An input is loaded whole by each run, and a component's `post_processing` cannot find one:
    # those two only wait for the user's asset, and fetch it.
    fetches, ins = bool(partitions or loaded.is_component), {}
    for at, theirs in enumerate(upstream.values()):
        ins[f"rows_{at}"] = dg.AssetIn(
            theirs,
            metadata={"allow_missing_partitions": True},
            partition_mapping=dg.AllPartitionMapping(),  # any may hold rows of any window
            dagster_type=dg.Nothing if fetches else dg.Any,
        )
    # A YAML file is read anew by each run, so a version of it taken now would soon mislead.
    version = digest(build_keys.settings(loaded.declared, name))[:12] if loaded.declared else None

    @dg.asset(
        key=key,
        description=asset.description,
        deps=deps,
        ins=ins,
        group_name=loaded.name,
        kinds={"duckdb"},
        partitions_def=partitions,
        code_version=version,
        check_specs=events.check_specs(asset, key, partitions),
        resource_defs={store_key: store, loaded.options_key: _OPTIONS},
        required_resource_keys={DEFAULT_MANAGER} if fetches and ins else None,
        io_manager_key=store_key,
        output_required=False,
    )
    def build(context: dg.AssetExecutionContext, **frames: Any) -> Iterator[Any]:
        partition = context.partition_key if partitions else WHOLE
        options: RunOptions = getattr(context.resources, loaded.options_key)
        try:
            for argument, named in zip(ins, upstream, strict=True):
                if fetches:
                    fetch(context, shape, named, argument)
                else:
                    hand_over(shape, named, frames[argument])
            builder = _builder(options, loaded, asset)
            builder.experiment.require_assets_of(shape, only=name)
            if upstream or SCANNED_TAG not in context.run.tags:
                for earlier in builder.catch_up(name, partition):
                    events.report_aside(context, earlier, builder.experiment)
            result = builder.build(name, partition, options.force)
            yield from events.results(context, result, builder.experiment, loaded)
        except Ml4Error as error:
            events.show_cause(context, loaded, asset, cause := failure(error))
            raise cause from None

    return GuestAsset(**build.get_attributes_dict())


def _builder(options: RunOptions, loaded: Loaded, asset: Asset) -> Builder:
    try:
        return options.builder(loaded.experiment.home, loaded.name, loaded.declared)
    except NotReceivedError:
        # Tables come first, before the rows from which the rest of the config is decided.
        if isinstance(asset, TableAsset):
            return Builder(loaded.experiment)
        raise
