"""An experiment's assets, each with the checks that guard it."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import dagster as dg

from ml4_assets.defs import checks, metadata
from ml4_assets.defs.loaded import Loaded
from ml4_assets.defs.partitions import mapping_between, partitions_of
from ml4_assets.defs.runs import SCANNED_TAG
from ml4_assets.errors import Ml4Error
from ml4_assets.operations.building import build_keys
from ml4_assets.operations.building.builder import Attempt, Builder
from ml4_assets.operations.experiment import RAW, Experiment
from ml4_assets.operations.home import safe_name
from ml4_assets.operations.redaction import redact
from ml4_assets.operations.source.opening import NotReceivedError, hand_over
from ml4_assets.operations.source.scan import scan
from ml4_assets.operations.source.tables import copy_tables
from ml4_assets.pipeline.asset import Asset
from ml4_assets.pipeline.tables import TableAsset, ancestry
from ml4_assets.resources.options import RunOptions
from ml4_assets.resources.store import StoreIOManager, failure
from ml4_assets.store.manifest import digest
from ml4_assets.store.slot import WHOLE

# Dagster lets assets share a resource key only if they hold the very same definition.
_OPTIONS = RunOptions().get_resource_definition()


class _Waiting(dg.AssetsDefinition):
    """Waits for dependencies that are added later, which Dagster draws but does not wire."""

    def map_asset_specs(self, fn: Callable[[dg.AssetSpec], dg.AssetSpec]) -> dg.AssetsDefinition:
        [spec], wired = map(fn, self.specs), self.keys_by_input_name
        added = {dep.asset_key for dep in spec.deps} - set(wired.values())
        if not added:
            return _Waiting(**super().map_asset_specs(lambda _: spec).get_attributes_dict())
        keys = {key.to_python_identifier(): key for key in added}
        ins = {**self.op.ins, **{name: dg.In(dg.Nothing) for name in keys}}
        changes: dict[str, Any] = {
            "specs": [spec],
            "node_def": self.op.with_replaced_properties(self.op.name, ins=ins),
            "keys_by_input_name": {**wired, **keys},
        }
        return _Waiting(**self.get_attributes_dict() | changes)


def assets_of(loaded: Loaded) -> list[dg.AssetsDefinition]:
    """Define the assets, with their resources attached so that no project needs to know them."""
    store = StoreIOManager(home=str(loaded.experiment.home)).get_resource_definition()
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return [_asset(loaded, asset, store) for asset in loaded.experiment.assets.values()]


def _asset(loaded: Loaded, asset: Asset, store: dg.ResourceDefinition) -> dg.AssetsDefinition:
    shape, name, store_key = loaded.experiment, asset.name, f"ml4_store_{loaded.name}"
    key, partitions = loaded.key(name), partitions_of(shape.windows(name))
    upstream = {f"rows_{at}": named for at, named in enumerate(loaded.upstream(name))}
    # A YAML file is read anew by each run, so a version of it taken now would soon mislead.
    version = digest(build_keys.settings(loaded.declared, name))[:12] if loaded.declared else None

    @dg.asset(
        key=key,
        description=asset.description,
        deps=[
            dg.AssetDep(loaded.key(on.name), partition_mapping=mapping_between(shape, asset, on))
            for on in asset.inputs
        ],
        # However the user's asset is partitioned, any part of it may hold rows of any window.
        ins={
            argument: dg.AssetIn(
                loaded.upstream(name)[named],
                metadata={"allow_missing_partitions": True},
                partition_mapping=dg.AllPartitionMapping(),
            )
            for argument, named in upstream.items()
        },
        group_name=loaded.name,
        kinds={"duckdb"},
        partitions_def=partitions,
        code_version=version,
        check_specs=checks.specs(asset, key, partitions),
        resource_defs={store_key: store, loaded.options_key: _OPTIONS},
        io_manager_key=store_key,
        output_required=False,
    )
    def build(context: dg.AssetExecutionContext, **frames: Any) -> Iterator[Any]:
        try:
            yield from steps(context, frames)
        except dg.Failure as cause:
            _show_cause(context, loaded, asset, cause)
            raise

    def steps(context: dg.AssetExecutionContext, frames: dict[str, Any]) -> Iterator[Any]:
        partition = context.partition_key if partitions else WHOLE
        options: RunOptions = getattr(context.resources, loaded.options_key)
        scanned = SCANNED_TAG in context.run.tags and not upstream
        try:
            for argument, named in upstream.items():
                hand_over(shape, named, _present(frames[argument]))
            builder = _builder(options, loaded, asset)
            experiment = builder.experiment
            experiment.require_windows_of(shape, only=name)
            if name == RAW and not scanned:
                scan(experiment)
            elif isinstance(asset, TableAsset) and not scanned:
                copy_tables(experiment, ancestry(experiment.cfg, asset.table))
            for earlier in () if scanned else builder.catch_up(name, partition):
                _report_aside(context, earlier, experiment)
            attempt = builder.build(name, partition, options.force)
        except Ml4Error as error:
            raise failure(error) from None
        if artifact := attempt.artifact:
            data_version = dg.DataVersion(build_keys.data_version(name, artifact.manifest))
            described = metadata.describe(attempt.slot, artifact, experiment)
            with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
                output = dg.Output(attempt, data_version=data_version, metadata=described)
            yield output
        yield from checks.results(context, attempt, experiment)
        checks.fail_if_refused(attempt)

    return _Waiting(**build.get_attributes_dict())


def _show_cause(
    context: dg.AssetExecutionContext, loaded: Loaded, asset: Asset, cause: dg.Failure
) -> None:
    """Put the cause among the events of each asset that now turns red: Dagster has only a link."""
    names, chosen = loaded.experiment.jobs[asset.job], context.run.asset_selection
    partition = context.partition_key if context.assets_def.partitions_def else None
    for key in map(loaded.key, names[names.index(asset.name) :]):
        if not chosen or key in chosen:
            shown = {"failed": cause.description}  # a description would be read as Markdown
            context.log_event(dg.AssetObservation(key, metadata=shown, partition=partition))


def _builder(options: RunOptions, loaded: Loaded, asset: Asset) -> Builder:
    try:
        return options.builder(loaded.experiment.home, loaded.name, loaded.declared)
    except NotReceivedError:
        # Tables come first, before the rows from which the rest of the config is decided.
        if isinstance(asset, TableAsset):
            return Builder(loaded.experiment)
        raise


def _present(rows: Any) -> Any:
    """An IO manager gives ``None`` for a partition that has not been materialised."""
    if isinstance(rows, Mapping):
        return {key: frame for key, frame in rows.items() if frame is not None}
    return {} if rows is None else rows


def _report_aside(
    context: dg.AssetExecutionContext, attempt: Attempt, experiment: Experiment
) -> None:
    """Put on record a frame that a step built on its way, as its own run would have."""
    slot = attempt.slot
    if artifact := attempt.artifact:
        version = {"dagster/data_version": build_keys.data_version(slot.asset, artifact.manifest)}
        described = metadata.describe(slot, artifact, experiment)
        context.log_event(
            dg.AssetMaterialization(
                [slot.experiment, slot.asset],
                metadata=described,
                partition=slot.partition,
                tags=version,
            )
        )
    for evaluation in checks.evaluations(attempt):
        context.log_event(evaluation)
    checks.fail_if_refused(attempt)


def broken_key(name: str) -> dg.AssetKey:
    return dg.AssetKey([safe_name(name), f"broken_config_{digest(name)[:6]}"])


def broken_config(name: str, error: Ml4Error) -> dg.AssetSpec:
    """Say why an experiment cannot be loaded. It cannot be run, so it leaves no trace behind."""
    description = metadata.escaped(redact(f"{error} Then reload the definitions."))
    return dg.AssetSpec(broken_key(name), group_name=safe_name(name), description=description)
