"""Tells current assets from stale ones.

An asset is current when the inputs in its manifest are those that it would be built from now.
"""

from contextlib import suppress
from datetime import datetime

from ml4_assets.errors import Ml4Error
from ml4_assets.operations.building import build_keys
from ml4_assets.operations.experiment import (
    CHAMPION,
    CLEANED,
    PREDICTIONS,
    PREDICTOR,
    RAW,
    Experiment,
)
from ml4_assets.operations.source.opening import NotReceivedError
from ml4_assets.operations.source.polling import known_version
from ml4_assets.operations.source.scanned import ScannedSource
from ml4_assets.operations.source.tables import TABLE_VERSIONS, copy_versions
from ml4_assets.pipeline.tables import TableAsset, ancestry
from ml4_assets.store.artifact import Artifact, BrokenChainError, find_manifest
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import LIMITS, Manifest, digest

TABLES = "tables"
"""Among an asset's inputs, the related tables."""


class NotReadyError(Ml4Error):
    """An input is missing or stale, or has failed a blocking check."""

    @classmethod
    def because_of(cls, file: AssetFile) -> "NotReadyError":
        if not (failures := file.failures()):
            return cls(
                f"{file} is missing or stale. Materialise it first, "
                f"or run `ml4 backfill {file.experiment}`."
            )
        remedy = "Mend it" if file.partition == WHOLE else "Mend it, or exclude the partition"
        return cls(f"{file} failed {failures[0].name}. {failures[0].message} {remedy}.")


class StoreState:
    """One look at the store. Answers are remembered, so take a new one after anything is built."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.source = ScannedSource(experiment)
        self._current: dict[AssetFile, Manifest] = {}
        self._history: dict[str, dict[str, Manifest]] = {}
        self._newest = self.source.newest()

    def inputs(self, asset: str, partition: str) -> dict[str, str]:
        """Return the versions that an asset would be built from. Those upstream must be current."""
        own = build_keys.settings(self.experiment.cfg, asset)
        if isinstance(table := self.experiment.assets[asset], TableAsset):
            # Its check reads the keys of the tables that it points to.
            read = ancestry(self.experiment.cfg, table.table)
            return own | {"source": digest(copy_versions(self.experiment, read))}
        if asset == RAW:
            return own | {"source": digest(self.source.hashes(partition))}
        if asset == CLEANED:
            return own | self._versions({RAW: partition})
        if asset == CHAMPION:
            return self._champion_inputs()
        partition = self.experiment.window_of(asset, partition)
        own |= self._tables(asset, partition)
        if asset == PREDICTIONS and partition == WHOLE:
            return own | self._versions({CHAMPION: WHOLE}) | self._rows_to_score()
        if asset == self.experiment.forward:
            return own | self._versions({CLEANED: partition}) | self._scoring_inputs(partition)
        return own | {
            CLEANED: frames_version(self.history(partition)),
            "as_of": str(self.as_of(partition)),
            **self._versions(self.experiment.earlier(asset, partition)),
        }

    def require(self, asset: str, partition: str) -> Manifest:
        """Describe an asset that is current, or raise for the first one upstream that is not."""
        file = self.experiment.file(asset, partition)
        if file not in self._current:
            inputs, manifest = self.inputs(asset, partition), file.manifest()
            if manifest is None or manifest.inputs != inputs:
                raise NotReadyError.because_of(file)
            self._current[file] = manifest
        return self._current[file]

    def current(self, asset: str, partition: str, verify: bool = False) -> Manifest | None:
        """Describe an asset if it is current. With ``verify``, its hashes must hold too."""
        with suppress(NotReadyError, BrokenChainError):
            manifest = self.require(asset, partition)
            return self.experiment.file(asset, partition).manifest(True) if verify else manifest
        return None

    def load(self, asset: str, partition: str, build_key: str | None = None) -> Artifact:
        """Load an input, making sure that it is the current one, or that of ``build_key``."""
        file = self.experiment.file(asset, partition)
        build_key, artifact = build_key or self.require(asset, partition).build_key, file.load()
        if artifact.manifest.pruned or artifact.manifest.build_key != build_key:
            raise NotReadyError.because_of(file)
        return artifact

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
        """Return the moment by which a label must be final for a window to learn from it."""
        windows = self.experiment.training_windows
        end = windows.end(training_key) if windows else None
        return build_keys.as_of(self.experiment.cfg, self.history(training_key).values(), end)

    def labels_as_of(self, partition: str) -> datetime | None:
        """Return the moment at which a data partition's predictions are measured."""
        return build_keys.as_of(self.experiment.cfg, [self.require(CLEANED, partition)], None)

    def interim(self, model_key: str, partition: str) -> dict[str, Manifest]:
        """Describe the partitions between a model and the one it scores, for its look-backs."""
        data, training = self.experiment.data_windows, self.experiment.training_windows
        if not (data and training and self.experiment.cfg.temporal.enabled is not False):
            return {}
        since = data.key(training.end(model_key))
        between = {k: self.current(CLEANED, k) for k in data.up_to(partition)[:-1] if k >= since}
        return {key: found for key, found in between.items() if found and found.n_rows}

    def scorer(self, partition: str) -> AssetFile | None:
        """Return the newest predictor whose window ended before a data partition began."""
        windows = self.experiment.training_windows
        own = windows.key(partition) if windows else ""
        return next(
            (file for file, _ in self.experiment.built(PREDICTOR) if file.partition < own), None
        )

    def challenger(self) -> AssetFile | None:
        """Return the predictor that should be champion: the newest that beat the baseline."""
        able = (
            file
            for file, found in self.experiment.built(PREDICTOR)
            if found.facts["beats_baseline"] and not found.pruned
        )
        return next(able, None)

    def refusal(self, challenger: dict[str, str]) -> str:
        """Name a challenger, and the limit under which it lost.

        The champion that it lost to keeps this among its inputs, outside its build key. So it is
        current until either changes, and nothing downstream becomes stale.
        """
        return digest([challenger, self.experiment.cfg.checks.max_challenger_loss])

    def _tables(self, asset: str, partition: str) -> dict[str, str]:
        """Return the version of as much of the related tables as a window's rows can read."""
        experiment = self.experiment
        if not experiment.tables:
            return {}
        held = {table: self.require(name, WHOLE) for table, name in experiment.tables.items()}
        versions = {table: manifest.content_hash for table, manifest in held.items()}
        if partition == WHOLE:
            return {TABLES: digest(versions)}
        noted = find_manifest(experiment.folder / TABLE_VERSIONS)
        if not noted or noted.inputs[TABLES] != digest(versions):
            raise NotReadyError.because_of(experiment.file(RAW, partition))
        last = partition if asset == experiment.forward else experiment.feeding(partition)[-1]
        return {TABLES: digest({key: hashes for key, hashes in noted.facts.items() if key <= last})}

    def _rows_to_score(self) -> dict[str, str]:
        cfg, past = self.experiment.cfg, {}
        if cfg.temporal.enabled is not False:  # look-backs read whichever frames passed
            past[CLEANED] = frames_version(self.experiment.frames(CLEANED))
        if not cfg.score.is_set:
            return past | self._versions({RAW: WHOLE})
        try:
            return past | {"score": known_version(self.experiment, cfg.score)}
        except NotReceivedError as error:
            raise NotReadyError(str(error)) from error

    def _scoring_inputs(self, partition: str) -> dict[str, str]:
        if (scorer := self.scorer(partition)) is None:
            return {}
        interim = frames_version(self.interim(scorer.partition, partition))
        return predictor_inputs(scorer) | {
            "interim": interim,
            "as_of": str(self.labels_as_of(partition)),
        }

    def _champion_inputs(self) -> dict[str, str]:
        challenger = None if self.experiment.holds_champion() else self.challenger()
        champion = self.experiment.file(CHAMPION).usable()
        wanted = predictor_inputs(challenger)
        if champion and (not challenger or champion.inputs.get(LIMITS) == self.refusal(wanted)):
            return champion.inputs
        return wanted

    def _versions(self, partitions: dict[str, str]) -> dict[str, str]:
        found = {name: self.require(name, key) for name, key in partitions.items()}
        return {name: build_keys.data_version(name, manifest) for name, manifest in found.items()}


def predictor_inputs(predictor: AssetFile | None) -> dict[str, str]:
    """Return the inputs that say which predictor an asset uses."""
    if predictor is None:
        return {}
    return {"model": predictor.partition, PREDICTOR: predictor.require().build_key}


def frames_version(frames: dict[str, Manifest]) -> str:
    return digest({key: manifest.content_hash for key, manifest in frames.items()})
