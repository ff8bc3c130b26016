"""The experiment that a run works on."""

from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field, PrivateAttr

from ml4_assets.pipeline.operations.builder import Attempt, Builder
from ml4_assets.pipeline.operations.experiment import RAW, Experiment
from ml4_assets.pipeline.operations.landing import scan

SCANNED_TAG = "ml4/scanned"
"""Marks a run whose launcher has just read the source, so that the run need not."""


class Experiments(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Reads an experiment's YAML file when a run starts, so an edit needs no reload."""

    home: str = Field(description="The folder with the experiments and the store.")
    overrides: dict[str, Any] = Field(
        default={},
        description="Config for this run only, by section. Example: {training: {models: [LR]}}",
    )
    force: bool = Field(default=False, description="Build anew even what is up to date.")

    _builders: dict[str, Builder] = PrivateAttr(default_factory=dict)

    def build(self, name: str, asset: str, partition: str, scanned: bool) -> Attempt:
        if name not in self._builders:
            experiment = Experiment.load(Path(self.home), name).overridden(self.overrides)
            self._builders[name] = Builder(experiment)
        builder = self._builders[name]
        if asset == RAW and not scanned:
            scan(builder.experiment)
        return builder.build(asset, partition, self.force)
