"""Verdicts as Dagster's asset checks."""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg

from ml4_assets.defs.metadata import escaped
from ml4_assets.operations.building.builder import Attempt
from ml4_assets.operations.building.products import checks_of
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.headlines import worst_failures
from ml4_assets.pipeline.asset import Asset
from ml4_assets.store.manifest import Finding
from ml4_assets.store.slot import Slot

REFUSED = "refused_by"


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
            for check in checks_of(asset)
        ]


def results(
    context: dg.AssetExecutionContext, attempt: Attempt, experiment: Experiment
) -> Iterator[Any]:
    """Report each finding, and keep in sight what other windows have failed."""
    judged = {found.name: found for found in attempt.findings if found.passed is not None}
    for output, spec in context.assets_def.check_specs_by_output_name.items():
        if spec.name in judged:
            yield dg.AssetCheckResult(**_fields(judged[spec.name], attempt.incident))
        else:  # Dagster needs the output, and shows a check that has no result as skipped
            yield dg.Output(None, output)
    # The UI takes a check's message and icon from its last result, whichever window that was for.
    for slot, finding in worst_failures(experiment, attempt.slot.asset):
        if slot != attempt.slot:
            context.log_event(_evaluation(slot, finding, None))


def evaluations(attempt: Attempt) -> list[dg.AssetCheckEvaluation]:
    """Report the findings on an asset that is not the running step's own."""
    judged = [finding for finding in attempt.findings if finding.passed is not None]
    return [_evaluation(attempt.slot, finding, attempt.incident) for finding in judged]


def fail_if_refused(attempt: Attempt) -> None:
    if failed := [finding for finding in attempt.findings if finding.blocks]:
        causes = " ".join(f"{finding.name} failed. {finding.message}" for finding in failed)
        raise dg.Failure(
            f"{attempt.slot} was not published: {causes}",
            {REFUSED: [finding.name for finding in failed]},
            allow_retries=False,
        )


def _evaluation(slot: Slot, finding: Finding, incident: str | None) -> dg.AssetCheckEvaluation:
    key = dg.AssetKey([slot.experiment, slot.asset])
    return dg.AssetCheckEvaluation(key, partition=slot.partition, **_fields(finding, incident))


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
