"""An experiment's assets, each with the checks that guard it."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import dagster as dg

from ml4_assets.defs import checks
from ml4_assets.defs.loaded import Loaded
from ml4_assets.defs.metadata import describe
from ml4_assets.defs.partitions import mapping_between, partitions_of
from ml4_assets.defs.runs import SCANNED_TAG
from ml4_assets.defs.upstream import fetch
from ml4_assets.errors import Ml4Error
from ml4_assets.operations.building import build_keys
from ml4_assets.operations.building.builder import Builder, BuildResult
from ml4_assets.operations.experiment import RECIPE, Experiment
from ml4_assets.operations.source.opening import NotReceivedError, hand_over
from ml4_assets.pipeline.asset import Asset
from ml4_assets.pipeline.tables import TableAsset
from ml4_assets.resources.options import RunOptions
from ml4_assets.resources.store import StoreIOManager, failure
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.manifest import digest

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
    upstream, every = loaded.upstream(name), dg.AllPartitionMapping()
    deps = [
        dg.AssetDep(loaded.key(on.name), partition_mapping=mapping_between(shape, asset, on))
        for on in asset.inputs
    ]
    # Any partition of the user's asset may hold rows of any window. As an input it is loaded whole
    # by each run, and a component's `post_processing` cannot find it: those two fetch it instead.
    fetched = upstream if partitions or loaded.is_component else {}
    deps += [dg.AssetDep(theirs, partition_mapping=every) for theirs in fetched.values()]
    ins = {f"rows_{at}": named for at, named in enumerate(upstream) if named not in fetched}
    # A YAML file is read anew by each run, so a version of it taken now would soon mislead.
    version = digest(build_keys.settings(loaded.declared, name))[:12] if loaded.declared else None
    # Dagster has no dependency of an asset on one fixed partition of its own.
    frozen = name == RECIPE and shape.cfg.operations.frozen_recipe

    @dg.asset(
        key=key,
        description=asset.description + f" Later windows read that of {frozen}." * bool(frozen),
        deps=deps,
        ins={
            argument: dg.AssetIn(
                upstream[named],
                metadata={"allow_missing_partitions": True},
                partition_mapping=every,
            )
            for argument, named in ins.items()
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
        partition = context.partition_key if partitions else WHOLE
        options: RunOptions = getattr(context.resources, loaded.options_key)
        try:
            for argument, named in ins.items():
                hand_over(shape, named, frames[argument])
            for named in fetched:
                fetch(context, shape, named)
            builder = _builder(options, loaded, asset)
            builder.experiment.require_windows_of(shape, only=name)
            if upstream or SCANNED_TAG not in context.run.tags:
                for earlier in builder.catch_up(name, partition):
                    _report_aside(context, earlier, builder.experiment)
            result = builder.build(name, partition, options.force)
            if result.artifact:
                version = build_keys.data_version(name, result.artifact.manifest)
                described = describe(result.file, result.artifact, builder.experiment)
                yield dg.MaterializeResult(metadata=described, data_version=dg.DataVersion(version))
            yield from checks.results(context, result, builder.experiment)
            checks.fail_if_refused(result)
        except Ml4Error as error:
            _show_cause(context, loaded, asset, cause := failure(error))
            raise cause from None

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


def _report_aside(
    context: dg.AssetExecutionContext, result: BuildResult, experiment: Experiment
) -> None:
    """Put on record an asset that a step built on its way, as its own run would have."""
    file = result.file
    if artifact := result.artifact:
        key, described = [experiment.name, file.asset], describe(file, artifact, experiment)
        version = {"dagster/data_version": build_keys.data_version(file.asset, artifact.manifest)}
        partition = None if file.partition == WHOLE else file.partition
        context.log_event(dg.AssetMaterialization(key, None, described, partition, version))
    for finding in result.findings:
        if finding.passed is not None:
            context.log_event(checks.evaluation(file, finding, result.incident))
    checks.fail_if_refused(result)
