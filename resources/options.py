"""What the launchpad can set for one run."""

from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field, PrivateAttr

from ml4_assets.config import Ml4Config
from ml4_assets.operations.building.builder import Builder
from ml4_assets.operations.creation import ready


class RunOptions(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Settings for this run alone."""

    overrides: dict[str, Any] = Field(
        default={}, description="Config by section. Example: {training: {models: [LR]}}"
    )
    force: bool = Field(default=False, description="Build anew even what is up to date.")
    home: str | None = Field(default=None, description="Default: the experiment's own.")

    _builders: dict[str, Builder] = PrivateAttr(default_factory=dict)

    def builder(self, home: Path, name: str, declared: Ml4Config | None) -> Builder:
        """Read the config once for the steps of a process, so that an edit needs no reload."""
        if name not in self._builders:
            experiment = ready(Path(self.home or home), name, declared)
            self._builders[name] = Builder(experiment.overridden(self.overrides))
        return self._builders[name]
