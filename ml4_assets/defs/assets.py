"""An experiment's assets, each with the checks that guard it."""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg

from ml4_assets.defs import checks, metadata
from ml4_assets.defs.partitions import model_before, partitions_of
from ml4_assets.errors import Ml4Error
from ml4_assets.operations.building import build_keys
from ml4_assets.operations.building.builder import Attempt
from ml4_assets.operations.experiment import (
    PREDICTIONS,
    PREDICTOR,
    Experiment,
)
from ml4_assets.operations.home import safe_name
from ml4_assets.operations.redaction import redact
from ml4_assets.pipeline.asset import Asset
from ml4_assets.resources.experiment import SCANNED_TAG, Experiments
from ml4_assets.resources.store import failure
from ml4_assets.store.manifest import digest
from ml4_assets.store.slot import WHOLE


def assets_of(experiment: Experiment) -> list[dg.AssetsDefinition]:
    return [_asset(experiment, asset) for asset in experiment.assets.values()]


def _dep(experiment: Experiment, asset: Asset, on: Asset) -> dg.AssetDep:
    # A stage reads every partition so far, but Dagster is told of its own window alone: told of
    # all, it would stretch each backfill to today. `Builder.catch_up` sees to the others.
    is_scorer = (asset.name, on.name) == (PREDICTIONS, PREDICTOR)
    mapping = model_before(experiment.cfg.operations) if is_scorer else None
    return dg.AssetDep([experiment.name, on.name], partition_mapping=mapping)


def _asset(experiment: Experiment, asset: Asset) -> dg.AssetsDefinition:
    name = asset.name
    key, partitions = dg.AssetKey([experiment.name, name]), partitions_of(experiment.windows(name))

    @dg.asset(
        key=key,
        description=asset.description,
        deps=[_dep(experiment, asset, on) for on in asset.inputs],
        group_name=experiment.name,
        kinds={"duckdb"},
        partitions_def=partitions,
        code_version=digest(build_keys.settings(experiment.cfg, name))[:12],
        check_specs=checks.specs(asset, key, partitions),
        io_manager_key="ml4_store",
        output_required=False,
    )
    def build(context: dg.AssetExecutionContext, ml4: Experiments) -> Iterator[Any]:
        partition = context.partition_key if partitions else WHOLE
        planned = SCANNED_TAG in context.run.tags
        try:
            builder = ml4.builder(experiment.name, scanned=planned)
            for earlier in () if planned else builder.catch_up(name, partition):
                _report_aside(context, earlier, experiment)
            attempt = builder.build(name, partition, ml4.force)
        except Ml4Error as error:
            raise failure(error) from None
        if artifact := attempt.artifact:
            version = dg.DataVersion(build_keys.data_version(name, artifact.manifest))
            described = metadata.describe(attempt.slot, artifact, experiment.cfg)
            with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
                output = dg.Output(attempt, data_version=version, metadata=described)
            yield output
        yield from checks.results(asset, attempt)

    return build


def _report_aside(
    context: dg.AssetExecutionContext, attempt: Attempt, experiment: Experiment
) -> None:
    """Put on record a frame that a step built on its way, as its own run would have."""
    slot = attempt.slot
    if artifact := attempt.artifact:
        version = {"dagster/data_version": build_keys.data_version(slot.asset, artifact.manifest)}
        described = metadata.describe(slot, artifact, experiment.cfg)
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


def broken_asset(name: str, error: Ml4Error) -> dg.AssetsDefinition:
    """Stand in for an experiment that cannot be loaded, and say why."""
    group = safe_name(name)

    @dg.asset(
        key=[group, f"broken_config_{digest(name)[:6]}"],
        group_name=group,
        description=metadata.escaped(redact(f"{error} Then reload the definitions.")),
    )
    def broken() -> None:
        raise failure(error)

    return broken
