"""Builds one asset from the store, and judges it before anything is published."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ml4_assets.errors import TooFewRowsError
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.building.products import Product, finding
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.experiment import CLEANED, HOLDOUT, RAW, Experiment
from ml4_assets.operations.source.scan import scan
from ml4_assets.store.artifact import Artifact, BrokenChainError
from ml4_assets.store.manifest import Finding, digest
from ml4_assets.store.slot import CHAIN, WHOLE, Slot

if TYPE_CHECKING:
    from ml4_assets.operations.building.producer import Producer

progress = logging.getLogger("ml4_assets.progress")


@dataclass(frozen=True)
class Attempt:
    """The outcome of building one asset. Dagster's IO manager publishes it."""

    slot: Slot
    findings: tuple[Finding, ...]
    artifact: Artifact | None
    """What to publish, or ``None`` if a blocking check failed."""
    incident: str | None
    """Names this outcome for alerts. ``None`` if the stored asset was current and is reused."""

    def publish(self) -> None:
        if self.artifact and self.incident:
            self.slot.publish(self.artifact)


class Builder:
    """Serves one run, so that its stages share the rows that they read."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    def build(self, asset: str, partition: str, force: bool = False) -> Attempt:
        """Compute and check an asset, or load it if it is current. A refusal is stored at once."""
        slot = self.experiment.slot(asset, partition)
        progress.info("%s", slot)
        try:
            return self._build(slot, force)
        except BrokenChainError as error:
            broken = (finding(self.experiment.assets[asset], Verdict(CHAIN, False, str(error))),)
            # The verdict falls on the damaged file, which may be an input, so that it is rebuilt.
            self._slot_at(error.path).refuse({}, broken)
            return Attempt(slot, broken, None, _incident(self._slot_at(error.path), {}))

    def catch_up(self, asset: str, partition: str) -> Iterator[Attempt]:
        """Ingest and publish the tables and partitions that an asset reads, unless a run has."""
        is_forward = asset == self.experiment.forward
        if not (is_forward or asset == HOLDOUT):
            return
        if partition != WHOLE:
            scan(self.experiment)
        state = StoreState(self.experiment)
        keys = [] if partition == WHOLE else [partition] if is_forward else state.feeding(partition)
        tables = [(name, WHOLE) for name in self.experiment.tables.values()]
        for place in [*tables, *((frame, key) for key in keys for frame in (RAW, CLEANED))]:
            if not state.current(*place):
                attempt = self.build(*place)
                attempt.publish()
                yield attempt

    def _build(self, slot: Slot, force: bool) -> Attempt:
        state, stored = StoreState(self.experiment), slot.manifest(verify=True)
        inputs = state.inputs(slot.asset, slot.partition)
        if stored and stored.inputs == inputs and not (stored.pruned or force):
            return Attempt(slot, stored.findings, slot.load(), None)
        try:
            product = self._producer.make(state, slot, inputs, None if force else stored)
        except TooFewRowsError as error:
            if slot.partition == WHOLE:
                raise
            product = Product.skipping(str(error))
        findings = product.findings(self.experiment.assets[slot.asset])
        if any(found.blocks for found in findings):
            slot.refuse(inputs, findings)
            return Attempt(slot, findings, None, _incident(slot, inputs))
        artifact = product.artifact(self.experiment, slot, inputs)
        return Attempt(slot, findings, artifact, _warning_incident(slot, inputs))

    @cached_property
    def _producer(self) -> "Producer":
        from ml4_assets.operations.building.producer import Producer

        return Producer(self.experiment)

    def _slot_at(self, path: Path) -> Slot:
        return self.experiment.slot(path.parent.name, path.stem)


def _incident(slot: Slot, inputs: dict[str, str]) -> str:
    """The same inputs failing again are one incident, unless something was published between."""
    verdicts = slot.verdicts()
    return digest([slot.name, inputs, verdicts and verdicts.facts["seals"]])


def _warning_incident(slot: Slot, inputs: dict[str, str]) -> str:
    """Measuring the same rows again as their labels mature does not repeat their warnings."""
    return digest([slot.name, inputs | {"as_of": ""}])
