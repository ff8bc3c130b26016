"""Verdicts as Dagster's asset checks."""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg

from ml4_assets.defs.metadata import escaped
from ml4_assets.operations.building.builder import BuildResult
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.headlines import worst_failures
from ml4_assets.pipeline.asset import Asset
from ml4_assets.resources.store import RefusedError
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import Finding


def specs(
    asset: Asset, key: dg.AssetKey, partitions: dg.TimeWindowPartitionsDefinition | None
) -> list[dg.AssetCheckSpec]:
    # Without partitions on the spec, which Dagster calls a preview, April's pass would hide
    # January's failure.
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                check.name,
                asset=key,
                description=check.description,
                blocking=check.blocking,
                partitions_def=partitions,
            )
            for check in asset.stored_checks.values()
        ]


def results(
    context: dg.AssetExecutionContext, result: BuildResult, experiment: Experiment
) -> Iterator[Any]:
    """Report each finding, and keep in sight what other windows have failed."""
    judged = {found.name: found for found in result.findings if found.passed is not None}
    for output, spec in context.assets_def.check_specs_by_output_name.items():
        if spec.name in judged:
            yield dg.AssetCheckResult(**_fields(judged[spec.name], result.incident))
        else:  # Dagster needs the output, and shows a check that has no result as skipped
            yield dg.Output(None, output)
    # The UI takes a check's message and icon from its last result, whichever window that was for.
    for file, finding in worst_failures(experiment, result.file.asset):
        if file != result.file:
            context.log_event(evaluation(file, finding, None))


def evaluation(file: AssetFile, finding: Finding, incident: str | None) -> dg.AssetCheckEvaluation:
    """Report a finding on an asset or a partition that is not the running step's own."""
    key, partition = dg.AssetKey([file.experiment, file.asset]), file.partition
    fields = _fields(finding, incident)
    return dg.AssetCheckEvaluation(
        key, partition=None if partition == WHOLE else partition, **fields
    )


def fail_if_refused(result: BuildResult) -> None:
    if causes := [f"{f.name} failed. {f.message}" for f in result.findings if f.blocks]:
        raise RefusedError(f"{result.file} was not published: {' '.join(causes)}")


def _fields(finding: Finding, incident: str | None) -> dict[str, Any]:
    return {
        "check_name": finding.name,
        "passed": finding.passed,
        "severity": dg.AssetCheckSeverity.ERROR if finding.blocking else dg.AssetCheckSeverity.WARN,
        "description": escaped(finding.message),
        "metadata": {
            "message": finding.message,
            "columns": list(finding.columns),
            "incident": incident or "",
        },
    }
