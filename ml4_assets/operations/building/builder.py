"""Builds one asset from the store, and publishes it if its checks allow."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ml4_assets.errors import TooFewRowsError
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.building.products import Product, finding
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.experiment import CLEANED, FROZEN, HOLDOUT, PREDICTIONS, RAW, Experiment
from ml4_assets.operations.source.polling import polled_version
from ml4_assets.operations.source.scan import scan
from ml4_assets.operations.source.tables import copy_tables
from ml4_assets.pipeline.asset import CHAIN
from ml4_assets.pipeline.tables import TableAsset, ancestry
from ml4_assets.store.artifact import Artifact, BrokenChainError
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import Finding, digest

if TYPE_CHECKING:
    from ml4_assets.pipeline.run import Run

progress = logging.getLogger("ml4_assets.progress")


@dataclass(frozen=True)
class BuildResult:
    file: AssetFile
    findings: tuple[Finding, ...]
    artifact: Artifact | None
    """``None`` if a blocking check failed."""
    incident: str | None = None
    """Names this outcome for alerts, unless the stored asset was current and is reused."""


@dataclass
class Builder:
    """Serves one run, so that its stages load their rows once."""

    experiment: Experiment
    _runs: dict[str, "Run"] = field(default_factory=dict)

    def build(self, asset: str, partition: str, force: bool = False) -> BuildResult:
        """Compute, check and publish an asset, or load it if it is current."""
        file = self.experiment.file(asset, partition)
        progress.info("%s", file)
        try:
            return self._build(file, force)
        except BrokenChainError as error:
            broken = finding(self.experiment.assets[asset], Verdict(CHAIN.name, False, str(error)))
            # The verdict falls on the damaged file, which may be an input, so that it is rebuilt.
            damaged = self.experiment.file(error.path.parent.name, error.path.stem)
            return BuildResult(file, (broken,), None, _refuse(damaged, {}, (broken,)))

    def catch_up(self, asset: str, partition: str) -> Iterator[BuildResult]:
        """Read the source, and build what an asset needs from other runs, unless they have."""
        experiment, is_forward = self.experiment, asset == self.experiment.forward
        partition, is_first = experiment.window_of(asset, partition), asset in (FROZEN, HOLDOUT)
        if isinstance(table := experiment.assets[asset], TableAsset):
            copy_tables(experiment, ancestry(experiment.cfg, table.table))
        elif asset == RAW or (partition != WHOLE and (is_forward or is_first)):
            scan(experiment)
        elif asset == PREDICTIONS and experiment.cfg.score.is_set:
            polled_version(experiment, experiment.cfg.score, None)
        if not (is_forward or is_first):
            return
        state = StoreState(experiment)
        keys = [] if partition == WHOLE else [partition] if is_forward else state.feeding(partition)
        places = [(name, WHOLE) for name in experiment.tables.values()]
        places += [(frame, key) for key in keys for frame in (RAW, CLEANED)]
        places += experiment.earlier(asset, partition).items() if is_first else []
        yield from (self.build(*place) for place in places if not state.current(*place))

    def _build(self, file: AssetFile, force: bool) -> BuildResult:
        state, stored = StoreState(self.experiment), file.manifest(verify=True)
        inputs = state.inputs(file.asset, file.partition)
        if stored and stored.inputs == inputs and not (stored.pruned or force):
            return BuildResult(file, stored.findings, file.load())
        from ml4_assets.operations.building.producer import produce

        try:
            product = produce(state, file, inputs, None if force else stored, self._runs)
        except TooFewRowsError as error:
            if not self.experiment.data_windows:
                raise
            product = Product.skipping(str(error))
        artifact = product.artifact(self.experiment, file, inputs)
        findings = artifact.manifest.findings
        if any(found.blocks for found in findings):
            return BuildResult(file, findings, None, _refuse(file, inputs, findings))
        file.publish(artifact)
        # Measuring the same rows again as their labels mature does not repeat their warnings.
        return BuildResult(file, findings, artifact, digest([file.place, inputs | {"as_of": ""}]))


def _refuse(file: AssetFile, inputs: dict[str, str], findings: tuple[Finding, ...]) -> str:
    """The same inputs failing again are one incident, unless something was published between."""
    return digest([file.place, inputs, file.refuse(inputs, findings)])
