"""A saved config, with its windows and its place in the store."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.operations.home import checked_name, config_path, require
from ml4_assets.operations.windows import Windows
from ml4_assets.pipeline import stages
from ml4_assets.pipeline.asset import Asset, Stage
from ml4_assets.pipeline.tables import TableAsset
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.catalogue import STORE
from ml4_assets.store.frames import stack
from ml4_assets.store.manifest import Manifest
from ml4_assets.store.models import StoredModel, models_in
from ml4_assets.store.record import Record

# The store knows an asset by its name.
RAW, CLEANED = stages.RAW_FRAME.name, stages.CLEANED_FRAME.name
HOLDOUT, PAIRS = stages.HOLDOUT_SPLIT.name, stages.TGI_PAIRS.name
RECIPE, FROZEN = stages.RECIPE.name, stages.FROZEN_RECIPE.name
EVALUATION_MODEL, MEASURES = stages.EVALUATION_MODEL.name, stages.MEASURES.name
PREDICTOR, CHAMPION = stages.PREDICTOR.name, stages.CHAMPION.name
PREDICTIONS = stages.PREDICTIONS.name
FITTED = (FROZEN, RECIPE, EVALUATION_MODEL, MEASURES, PREDICTOR, CHAMPION)
"""The assets that load as a value, and not as rows."""


def read_config(home: Path, name: str) -> Ml4Config:
    path = config_path(home, checked_name(name))
    try:
        return implied(Ml4Config.from_yaml(path.read_text(encoding="utf-8-sig")))
    except (InputError, OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot use {path}. {error}") from error


def implied(cfg: Ml4Config) -> Ml4Config:
    """Add what follows from a question, once its tables are known. An edit to it changes that."""
    if not (cfg.question.is_asked and cfg.related.tables):
        return cfg
    from ml4_assets.planning.related.question import posed

    return posed(cfg)


def is_complete(cfg: Ml4Config) -> bool:
    """Tell whether what `ml4 run` decides once has been decided."""
    operations = cfg.operations
    dated = not operations.partition or (operations.first_partition and cfg.split.time_column)
    return bool(cfg.has_source and cfg.data.problem_type and cfg.input_columns() and dated)


@dataclass(frozen=True)
class Experiment:
    """Has two kinds of partition: data windows, and training windows that are at least as long.

    Without partitions both are ``None``, and every asset has the one key `WHOLE`.
    """

    home: Path
    name: str
    cfg: Ml4Config
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """The settings in ``cfg`` that come from the launchpad and not from the YAML file."""

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Leave out what is cached, which holds functions that no worker could be sent."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @classmethod
    def load(cls, home: Path, name: str) -> Self:
        cfg = read_config(home, name)
        if not is_complete(cfg):
            raise InputError(
                f"{name} has not been run yet. Run `ml4 run {name}`, or materialise it in Dagster."
            )
        return cls(home, name, cfg)

    @classmethod
    def named(cls, home: Path, text: str) -> Self:
        """Load the experiment that a user means."""
        return cls.load(home, require(home, text))

    def overridden(self, overrides: Mapping[str, Any]) -> Self:
        if not overrides:
            return self
        sections = all(isinstance(keys, dict) for keys in overrides.values())
        if not sections or {"source", "operations"} & set(overrides):
            raise InputError(
                "Write overrides as sections of the config, such as `training: {seed: 1}`. "
                "`source` and `operations` can be changed only in the YAML file."
            )
        return replace(self, cfg=self.cfg.updated(**overrides), overrides=overrides)

    @property
    def folder(self) -> Path:
        return self.home / STORE / self.name

    @property
    def copies(self) -> Path:
        """The folder that holds the store's copies of the source."""
        return self.folder / ".landing"

    @property
    def has_run(self) -> bool:
        return self.copies.exists()

    @property
    def data_windows(self) -> Windows | None:
        cadence, origin = self.cfg.operations.partition, self.cfg.operations.first_partition
        return Windows(cadence, origin) if cadence and origin else None

    @property
    def training_windows(self) -> Windows | None:
        data = self.data_windows
        return data and Windows(self.cfg.operations.training_cadence, data.origin)

    @cached_property
    def assets(self) -> dict[str, Asset]:
        return stages.assets_of(self.cfg)

    @cached_property
    def tables(self) -> dict[str, str]:
        """The asset of each related table."""
        return {a.table: a.name for a in self.assets.values() if isinstance(a, TableAsset)}

    @cached_property
    def jobs(self) -> dict[str, tuple[str, ...]]:
        """The assets of each kind of run. One kind starts once those before it are done."""
        assets = self.assets.values()
        return {a.job: tuple(b.name for b in assets if b.job == a.job) for a in assets}

    @property
    def forward(self) -> str:
        """The asset that holds each partition's rows as an earlier model scored them."""
        return stages.BACKTEST.name if self.cfg.score.is_set else PREDICTIONS

    def windows(self, asset: str) -> Windows | None:
        kind = self.assets[asset].windows if asset in self.assets else None
        return {"data": self.data_windows, "training": self.training_windows, None: None}[kind]

    def file(self, asset: str, partition: str = WHOLE) -> AssetFile:
        return AssetFile(self.home, self.name, asset, partition)

    @property
    def record(self) -> Record:
        return Record(self.folder)

    @property
    def models(self) -> dict[str, StoredModel]:
        return models_in(self.folder)

    def champion_id(self) -> str | None:
        found = self.file(CHAMPION).usable()
        return found.model_id if found and not found.skipped else None

    def stored_keys(self, asset: str) -> list[str]:
        """Return the keys that have a file, oldest first."""
        return sorted(path.stem for path in (self.folder / asset).glob("*.duckdb"))

    def built(self, asset: str) -> Iterator[tuple[AssetFile, Manifest]]:
        """Yield the partitions that passed their checks and were not skipped, newest first."""
        for key in reversed(self.stored_keys(asset)):
            file = self.file(asset, key)
            if (manifest := file.usable()) and not manifest.skipped:
                yield file, manifest

    def frames(self, asset: str, among: Container[str] | None = None) -> dict[str, Manifest]:
        """Describe the partitions that can be loaded and have rows, stale or not, oldest first."""
        keys = (key for key in self.stored_keys(asset) if among is None or key in among)
        usable = {key: self.file(asset, key).usable() for key in keys}
        return {key: found for key, found in usable.items() if found and found.n_rows}

    def rows(self, asset: str, partitions: Iterable[str]) -> pd.DataFrame:
        return stack([self.file(asset, key).load().rows for key in partitions])

    def judged(self, asset: str) -> list[AssetFile]:
        """Return the partitions that have verdicts, the refused ones included, oldest first."""
        pattern = self.file(asset, "*").verdicts_path
        paths = sorted(pattern.parent.glob(pattern.name))
        return [self.file(asset, path.stem.removeprefix(f"{asset}.")) for path in paths]

    def feeding(self, training_key: str) -> list[str]:
        """Return the data partitions that begin before a training window ends."""
        data, training = self.data_windows, self.training_windows
        if not (data and training):
            return [WHOLE]
        return data.up_to(training.end(training_key) - timedelta(days=1))

    def within(self, cleaned: pd.DataFrame, training_key: str) -> pd.DataFrame:
        """Cut off the rows of a week that runs past a training window's end."""
        if (windows := self.training_windows) is None:
            return cleaned
        inside = cleaned[self.cfg.split.time_column] < windows.end(training_key)
        return cleaned[inside].reset_index(drop=True)

    @property
    def frozen(self) -> str:
        """The training window whose plan is frozen, in an experiment that has `FROZEN`."""
        day, windows = str(self.cfg.operations.frozen_recipe), self.training_windows
        if windows is None or windows.key(day) < windows.first:
            raise InputError(
                f"operations.frozen_recipe is {day}, which is in no partition of {self.name}. "
                "Name a training window, or remove the setting."
            )
        return windows.key(day)

    def window_of(self, stage: str, partition: str) -> str:
        """Return the training window whose rows a stage learns from."""
        return self.frozen if stage == FROZEN else partition

    def earlier(self, asset: str, partition: str) -> dict[str, str]:
        """Return the stages that an asset reads at a training window, each with its partition."""
        read = {on.name: partition for on in self.assets[asset].inputs if isinstance(on, Stage)}
        if read.pop(FROZEN, None) and partition >= self.frozen:
            read[FROZEN] = WHOLE
        return read

    def excludes(self, partition: str) -> bool:
        data = self.data_windows
        excluded = self.cfg.operations.exclude_partitions
        return bool(data and (partition < data.first or partition in map(data.key, excluded)))

    def require_assets_of(self, defined: "Experiment", only: str | None = None) -> None:
        """Refuse to go on unless Dagster has loaded these assets, with windows of these lengths."""
        same = only in self.assets if only else self.jobs == defined.jobs
        for name in [only] if only else self.assets:
            ours, loaded = self.windows(name), defined.windows(name)
            same &= (ours and ours.cadence) == (loaded and loaded.cadence)
        if not same:
            raise InputError(
                f"The assets or partitions of {self.name} have changed. Reload the definitions."
            )

    @property
    def lock(self) -> Path:
        """Held by whoever decides what to run, so that nothing is run twice."""
        return self.folder / ".lock"

    @property
    def pin(self) -> Path:
        """The file whose presence keeps the champion that `ml4 promote` chose."""
        return self.folder / "pinned"

    def holds_champion(self) -> bool:
        """Tell whether only `ml4 promote` may change the champion."""
        return self.cfg.operations.promotion == "manual" or self.pin.exists()
