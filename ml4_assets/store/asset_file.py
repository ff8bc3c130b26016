"""The file of one asset at one partition, and the verdicts that guard it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ml4_assets.errors import CheckFailedError, InputError
from ml4_assets.store import catalogue
from ml4_assets.store.artifact import Artifact, BrokenChainError, find_manifest, read_manifest
from ml4_assets.store.disk import locked
from ml4_assets.store.manifest import Finding, Manifest, build_key

WHOLE = "all"
"""The partition key of an asset that has no partitions."""
_ACCEPTED = "seals"
"""Among the facts of the verdicts, the checksums of the files that may be loaded."""


@dataclass(frozen=True)
class AssetFile:
    """Reads and publishes one asset's file, together with the verdicts of its checks.

    The verdicts are a file of their own, so a failure is recorded while the last good asset stays.
    They hold the checksum of the file that passed, so a swapped or edited file is noticed.
    """

    home: Path
    experiment: str
    asset: str
    partition: str = WHOLE

    def __str__(self) -> str:
        return self.asset if self.partition == WHOLE else f"{self.asset} at {self.partition}"

    @property
    def place(self) -> str:
        return f"{self.experiment}/{self.asset}/{self.partition}"

    @property
    def path(self) -> Path:
        return self.home / catalogue.STORE / f"{self.place}.duckdb"

    @property
    def verdicts_path(self) -> Path:
        return self.path.parents[1] / "checks" / f"{self.asset}.{self.partition}.duckdb"

    def verdicts(self) -> Manifest | None:
        """Return the last build's inputs and findings, whether it passed or failed."""
        return find_manifest(self.verdicts_path)

    def failures(self) -> list[Finding]:
        verdicts = self.verdicts()
        return [finding for finding in verdicts.findings if finding.blocks] if verdicts else []

    def manifest(self, verify: bool = False) -> Manifest | None:
        """Describe the asset, if it is there and its newest verdicts pass."""
        # A publisher may replace both files between our two reads, so a mismatch must repeat.
        for _ in range(2):
            verdicts = self.verdicts()
            if verdicts is None or self.failures() or not self.path.exists():
                return None
            manifest = read_manifest(self.path, verify)
            if manifest.checksum in verdicts.facts[_ACCEPTED]:
                return manifest
        origin = "an earlier run" if manifest.place == self.place else manifest.place
        raise BrokenChainError(
            self.path, f"is not the file that was published here: it is from {origin}, or edited"
        )

    def usable(self) -> Manifest | None:
        """Like `manifest`, but a damaged file counts as missing. The asset may still be stale."""
        with suppress(BrokenChainError):
            return self.manifest()
        return None

    def require(self) -> Manifest:
        if failures := self.failures():
            raise CheckFailedError(
                f"{self} cannot be used: {failures[0].name} failed. {failures[0].message}"
            )
        if (manifest := self.manifest()) is None:
            verb = "run" if self.partition == WHOLE else "backfill"
            raise InputError(f"{self} has not been built. Run `ml4 {verb} {self.experiment}`.")
        return manifest

    def load(self) -> Artifact:
        """Read the asset, provided that its newest verdicts pass and its hashes hold."""
        while True:
            expected = self.require()
            artifact = Artifact.read(self.path)
            if artifact.manifest.checksum == expected.checksum:
                return artifact

    def publish(self, artifact: Artifact) -> None:
        """Replace the asset. At every moment in between, either the old or the new one loads."""
        manifest = artifact.manifest
        with locked(self._lock):
            if old := self.verdicts():
                self._record(old.inputs, old.findings, [*old.facts[_ACCEPTED], manifest.checksum])
            artifact.write(self.path, self.partition)
            self._record(manifest.inputs, manifest.findings, [manifest.checksum])

    def refuse(self, inputs: dict[str, str], findings: Sequence[Finding]) -> list[str]:
        """Record a failed build. What was published stays, barred: return its checksum."""
        with locked(self._lock):
            accepted = list(old.facts[_ACCEPTED]) if (old := self.verdicts()) else []
            self._record(inputs, findings, accepted)
        return accepted

    def prune(self) -> None:
        """Drop the fitted value and keep the record of it, so that it does not count as missing."""
        artifact = self.load()
        manifest = artifact.manifest.model_copy(update={"pruned": True, "file_hashes": {}})
        self.publish(replace(artifact, manifest=manifest, files={}))

    @property
    def _lock(self) -> Path:
        return self.verdicts_path.with_suffix(".lock")

    def _record(
        self, inputs: dict[str, str], findings: Sequence[Finding], accepted: list[str]
    ) -> None:
        rows = pd.DataFrame([finding.model_dump() for finding in findings])
        rows["columns"] = rows["columns"].map(", ".join)
        rows.insert(0, "asset", self.asset)
        rows["build_key"] = build_key(inputs)
        verdicts = Artifact.of(
            rows,
            {},
            place=self.place,
            inputs=inputs,
            findings=findings,
            facts={_ACCEPTED: accepted},
        )
        verdicts.write(self.verdicts_path, self.partition)
        catalogue.refresh(self.home)
