"""The experiment that a run works on."""

from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field, PrivateAttr

from ml4_assets.operations.building.builder import Builder
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.scan import scan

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

    def builder(self, name: str, scanned: bool) -> Builder:
        """Return the run's one builder for an experiment, having read the source if need be."""
        if name not in self._builders:
            experiment = Experiment.load(Path(self.home), name).overridden(self.overrides)
            if not scanned:
                scan(experiment)
            self._builders[name] = Builder(experiment)
        return self._builders[name]
