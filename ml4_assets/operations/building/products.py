"""An asset as it was computed, before its checks decide whether it is published."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.redaction import redact
from ml4_assets.pipeline.asset import CHAIN, Asset
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import AssetFile
from ml4_assets.store.manifest import Finding

# Reading raises on any mismatch, so a product that could be made has passed.
_INTACT = Verdict(CHAIN.name, True, "Everything read from the store matches its hashes and inputs.")


@dataclass(frozen=True, eq=False)
class Product:
    """Rows for SQL, a fitted value as files, and the verdicts on them."""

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

    def artifact(self, experiment: Experiment, file: AssetFile, inputs: dict[str, str]) -> Artifact:
        overrides, asset = experiment.overrides, experiment.assets[file.asset]
        return Artifact.of(
            self.rows,
            self.files,
            place=file.place,
            inputs=self.inputs or inputs,
            skipped=self.skipped,
            findings=[finding(asset, verdict) for verdict in (*self.verdicts, _INTACT)],
            facts={**self.facts, "overrides": overrides} if overrides else self.facts,
        )


def finding(asset: Asset, verdict: Verdict) -> Finding:
    """Keep a verdict. One that passed with a warning is kept as a failure that does not block."""
    warns = verdict.passed and verdict.warning
    return Finding(
        name=verdict.name,
        passed=False if warns else verdict.passed,
        blocking=asset.stored_checks[verdict.name].blocking and not warns,
        message=redact(verdict.message),
        columns=verdict.columns,
    )
