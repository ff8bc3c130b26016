"""What an asset holds, and the checks that judge it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.experiment import CLEANED, HOLDOUT, PREDICTIONS, RAW
from ml4_assets.operations.redaction import redact
from ml4_assets.pipeline.stages import STAGES, Check, restore
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.manifest import Finding
from ml4_assets.store.slot import CHAIN, Slot

_CHAIN = Check(CHAIN, True, "What is stored matches its hashes, and the inputs that it names.")
# Reading raises on any mismatch, so a product that could be made has passed.
_INTACT = Verdict(CHAIN, True, "Everything read from the store matches its hashes and its inputs.")
_CHECKS = {
    RAW: (
        Check(
            "schema_contract", True, "Every column that the config needs is there, and of its kind."
        ),
        Check("snapshot_overlap", True, "Without an id, no file repeats the rows of the others."),
    ),
    CLEANED: (Check("target_leak", True, "No single column all but is the label."),),
    **{stage.name: stage.checks for stage in STAGES},
    PREDICTIONS: (
        Check("drift", False, "The columns that matter look as they did in training."),
        Check("performance_decay", False, "The model does about as well as on its holdout."),
    ),
}


def checks_of(asset: str, partitioned: bool = True) -> tuple[Check, ...]:
    # Partitions too small to show a leak may show it together.
    together = _CHECKS[CLEANED] if partitioned and asset == HOLDOUT else ()
    return (*_CHECKS.get(asset, ()), *together, _CHAIN)


def finding(asset: str, verdict: Verdict) -> Finding:
    """Keep a verdict. One that passed with a warning is kept as a failure that does not block."""
    [check] = (check for check in checks_of(asset) if check.name == verdict.name)
    warns = verdict.passed and verdict.warning
    return Finding(
        name=verdict.name,
        passed=verdict.passed and not warns,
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

    @classmethod
    def skipping(cls, reason: str) -> Self:
        """Stand for an asset with nothing to build, so that nothing downstream waits for it."""
        return cls(pd.DataFrame(), skipped=redact(reason))

    def findings(self, asset: str) -> tuple[Finding, ...]:
        return tuple(finding(asset, verdict) for verdict in (*self.verdicts, _INTACT))

    def artifact(
        self, slot: Slot, inputs: dict[str, str], overrides: Mapping[str, Any]
    ) -> Artifact:
        return Artifact.of(
            self.rows,
            self.files,
            slot=slot.name,
            inputs=inputs,
            skipped=self.skipped,
            findings=self.findings(slot.asset),
            facts={**self.facts, "overrides": overrides} if overrides else self.facts,
        )


def value_of(artifact: Artifact) -> Any:
    """Return an asset's fitted value or else its rows, or ``None`` if it was skipped or pruned."""
    if artifact.manifest.skipped or artifact.manifest.pruned:
        return None
    return restore(artifact.files) if artifact.files else artifact.rows
