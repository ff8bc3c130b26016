"""What an asset holds, and the checks that judge it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.redaction import redact
from ml4_assets.pipeline.asset import Asset, Check
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.manifest import Finding
from ml4_assets.store.slot import CHAIN, Slot

_CHAIN: Check[Any] = Check(
    CHAIN, "What is stored matches its hashes, and the inputs that it names.", blocking=True
)
# Reading raises on any mismatch, so a product that could be made has passed.
_INTACT = Verdict(CHAIN, True, "Everything read from the store matches its hashes and its inputs.")


def checks_of(asset: Asset) -> tuple[Check[Any], ...]:
    return (*asset.checks, _CHAIN)


def finding(asset: Asset, verdict: Verdict) -> Finding:
    """Keep a verdict. One that passed with a warning is kept as a failure that does not block."""
    [check] = (check for check in checks_of(asset) if check.name == verdict.name)
    warns = verdict.passed and verdict.warning
    return Finding(
        name=verdict.name,
        passed=False if warns else verdict.passed,
        blocking=check.blocking and not warns,
        message=redact(verdict.message),
        columns=verdict.columns,
    )


@dataclass(frozen=True, eq=False)
class Product:
    """An asset as it was computed: rows for SQL, a fitted value as files, and its verdicts."""

    rows: pd.DataFrame
    files: Mapping[str, bytes] = field(default_factory=dict)
    verdicts: tuple[Verdict, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    skipped: str | None = None
    inputs: dict[str, str] | None = None
    """What it was made from, if a check kept it from being made from what was asked."""

    @classmethod
    def skipping(cls, reason: str) -> Self:
        """Stand for an asset with nothing to build, so that nothing downstream waits for it."""
        return cls(pd.DataFrame(), skipped=redact(reason))

    def findings(self, asset: Asset) -> tuple[Finding, ...]:
        return tuple(finding(asset, verdict) for verdict in (*self.verdicts, _INTACT))

    def artifact(self, experiment: Experiment, slot: Slot, inputs: dict[str, str]) -> Artifact:
        overrides = experiment.overrides
        return Artifact.of(
            self.rows,
            self.files,
            slot=slot.name,
            inputs=self.inputs or inputs,
            skipped=self.skipped,
            findings=self.findings(experiment.assets[slot.asset]),
            facts={**self.facts, "overrides": overrides} if overrides else self.facts,
        )


def value_of(artifact: Artifact) -> Any:
    """Return an asset's fitted value or else its rows, or ``None`` if it was skipped or pruned."""
    if artifact.manifest.skipped or artifact.manifest.pruned:
        return None
    if not artifact.files:
        return artifact.rows
    from ml4_assets.pipeline.work import restore  # which has imported every stage's classes

    return restore(artifact.files)
