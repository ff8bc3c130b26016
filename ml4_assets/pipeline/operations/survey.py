"""What each asset should be built from, set against what the store holds."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from ml4_assets.errors import Ml4Error
from ml4_assets.pipeline.operations import keys
from ml4_assets.pipeline.operations.experiment import (
    CHAMPION,
    CLEANED,
    PLANNING,
    PREDICTIONS,
    PREDICTOR,
    RAW,
    RECIPE,
    Experiment,
)
from ml4_assets.pipeline.operations.landing import Landing
from ml4_assets.pipeline.stages import STAGES
from ml4_assets.store.artifact import BrokenChainError
from ml4_assets.store.manifest import Manifest, digest
from ml4_assets.store.slot import WHOLE, Slot

STAGE = {stage.name: stage for stage in STAGES}


class NotReadyError(Ml4Error):
    """An input is missing or stale, or has failed a blocking check."""

    @classmethod
    def because_of(cls, slot: Slot) -> "NotReadyError":
        if not (failures := slot.failures()):
            return cls(
                f"{slot} is missing or stale. Materialise it first, "
                f"or run `ml4 backfill {slot.experiment}`."
            )
        remedy = "Mend it" if slot.partition == WHOLE else "Mend it, or exclude the partition"
        return cls(f"{slot} failed {failures[0].name}. {failures[0].message} {remedy}.")


class Survey:
    """One look at the store. Answers are remembered, so take a new one after anything is built."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.landing = Landing(experiment)
        self._current: dict[Slot, Manifest] = {}
        self._history: dict[str, dict[str, Manifest]] = {}
        self._newest = self.landing.newest()

    def inputs(self, asset: str, partition: str) -> dict[str, str]:
        """Return the makings of an asset's build key. Its inputs must be current."""
        own = keys.settings(self.experiment.cfg, asset)
        if asset == RAW:
            return own | {"source": digest(self.landing.hashes(partition))}
        if asset == CLEANED:
            return own | self._versions(partition, RAW)
        if asset == PREDICTIONS:
            return own | self._versions(partition, CLEANED) | self._scoring_inputs(partition)
        if asset == CHAMPION:
            return self._champion_inputs()
        if frozen := self.experiment.planned_by(partition):
            plan = self.require(RECIPE, frozen)  # so that no stage starts before there is one
            own |= {"frozen": plan.build_key} if asset in PLANNING else {}
        return own | {
            CLEANED: _together(self.history(partition)),
            "as_of": str(self.as_of(partition)),
            **self._versions(partition, *STAGE[asset].inputs),
        }

    def require(self, asset: str, partition: str) -> Manifest:
        """Describe an asset that is current, or raise for the first one upstream that is not."""
        slot = self.experiment.slot(asset, partition)
        if slot not in self._current:
            inputs, manifest = self.inputs(asset, partition), slot.manifest()
            if manifest is None or manifest.inputs != inputs:
                raise NotReadyError.because_of(slot)
            self._current[slot] = manifest
        return self._current[slot]

    def current(self, asset: str, partition: str, verify: bool = False) -> Manifest | None:
        with suppress(NotReadyError, BrokenChainError):
            manifest = self.require(asset, partition)
            return self.experiment.slot(asset, partition).manifest(True) if verify else manifest
        return None

    def feeding(self, training_key: str) -> list[str]:
        """Return the data partitions that a training window needs: none after the last row."""
        return [key for key in self.experiment.feeding(training_key) if key <= (self._newest or "")]

    def history(self, training_key: str) -> dict[str, Manifest]:
        """Describe the cleaned partitions with rows that a training window learns from."""
        if training_key not in self._history:
            cleaned = {key: self.require(CLEANED, key) for key in self.feeding(training_key)}
            self._history[training_key] = {k: found for k, found in cleaned.items() if found.n_rows}
        return self._history[training_key]

    def as_of(self, training_key: str) -> datetime | None:
        windows = self.experiment.training_windows
        end = windows.end(training_key) if windows else None
        return keys.as_of(self.experiment.cfg, self.history(training_key).values(), end)

    def labels_as_of(self, partition: str) -> datetime | None:
        """Return the moment at which a data partition's predictions are measured."""
        return keys.as_of(self.experiment.cfg, [self.require(CLEANED, partition)], None)

    def interim(self, model_key: str, partition: str) -> dict[str, Manifest]:
        """Describe the partitions between a model and the one it scores, for its look-backs."""
        data, training = self.experiment.data_windows, self.experiment.training_windows
        if not (data and training and self.experiment.cfg.temporal.enabled):
            return {}
        since = data.key(training.end(model_key))
        between = {k: self.current(CLEANED, k) for k in data.up_to(partition)[:-1] if k >= since}
        return {key: found for key, found in between.items() if found and found.n_rows}

    def scorer(self, partition: str) -> Slot | None:
        """Return the newest predictor whose window ended before a data partition began."""
        windows = self.experiment.training_windows
        own = windows.key(partition) if windows else ""
        return next((slot for slot, _ in self.predictors() if slot.partition < own), None)

    def contender(self) -> Slot | None:
        """Return the newest predictor that beat the baseline."""
        able = (
            slot
            for slot, found in self.predictors()
            if found.facts["beats_baseline"] and not found.pruned
        )
        return next(able, None)

    def predictors(self) -> Iterator[tuple[Slot, Manifest]]:
        """Yield the predictors that passed their checks, newest first."""
        for key in reversed(self.experiment.stored_keys(PREDICTOR)):
            slot = self.experiment.slot(PREDICTOR, key)
            if (manifest := self.stored(slot)) and not manifest.skipped:
                yield slot, manifest

    def _scoring_inputs(self, partition: str) -> dict[str, str]:
        if (scorer := self.scorer(partition)) is None:
            return {}
        interim = _together(self.interim(scorer.partition, partition))
        return naming(scorer) | {"interim": interim, "as_of": str(self.labels_as_of(partition))}

    def _champion_inputs(self) -> dict[str, str]:
        contender = None if self.experiment.holds_champion() else self.contender()
        reigning = self.stored(self.experiment.slot(CHAMPION))
        return reigning.inputs if reigning and not contender else naming(contender)

    def _versions(self, partition: str, *assets: str) -> dict[str, str]:
        return {name: keys.data_version(name, self.require(name, partition)) for name in assets}

    @staticmethod
    def stored(slot: Slot) -> Manifest | None:
        """Describe an asset that passed its checks, current or not."""
        with suppress(BrokenChainError):
            return slot.manifest()
        return None


def naming(predictor: Slot | None) -> dict[str, str]:
    """Return the inputs that say which predictor an asset uses."""
    if predictor is None:
        return {}
    return {"model": predictor.partition, PREDICTOR: predictor.require().build_key}


def _together(frames: dict[str, Manifest]) -> str:
    return digest({key: manifest.content_hash for key, manifest in frames.items()})
