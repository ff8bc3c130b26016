"""Verdicts as Dagster's asset checks."""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg

from ml4_assets.defs.metadata import escaped
from ml4_assets.operations.building.builder import Attempt
from ml4_assets.operations.building.products import checks_of
from ml4_assets.pipeline.asset import Asset
from ml4_assets.store.manifest import Finding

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


def results(context: dg.AssetExecutionContext, attempt: Attempt) -> Iterator[Any]:
    """Report each finding, then fail the step if the asset was refused."""
    judged = {found.name: found for found in attempt.findings if found.passed is not None}
    for output, spec in context.assets_def.check_specs_by_output_name.items():
        if spec.name in judged:
            yield dg.AssetCheckResult(**_fields(attempt, judged[spec.name]))
        else:  # Dagster needs the output, and shows a check that has no result as skipped
            yield dg.Output(None, output)
    fail_if_refused(attempt)


def evaluations(attempt: Attempt) -> Iterator[dg.AssetCheckEvaluation]:
    """Report the findings on an asset that is not the running step's own."""
    slot = attempt.slot
    for finding in (found for found in attempt.findings if found.passed is not None):
        key = dg.AssetKey([slot.experiment, slot.asset])
        yield dg.AssetCheckEvaluation(key, partition=slot.partition, **_fields(attempt, finding))


def fail_if_refused(attempt: Attempt) -> None:
    if failed := [finding for finding in attempt.findings if finding.blocks]:
        causes = " ".join(f"{finding.name} failed. {finding.message}" for finding in failed)
        raise dg.Failure(
            f"{attempt.slot} was not published: {causes}",
            {REFUSED: [finding.name for finding in failed]},
            allow_retries=False,
        )


def _fields(attempt: Attempt, finding: Finding) -> dict[str, Any]:
    return {
        "check_name": finding.name,
        "passed": finding.passed,
        "severity": dg.AssetCheckSeverity.ERROR if finding.blocks else dg.AssetCheckSeverity.WARN,
        "description": escaped(finding.message),
        "metadata": {
            "message": finding.message,
            "columns": list(finding.columns),
            "incident": attempt.incident or "",
        },
    }
