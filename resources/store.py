"""The store's IO manager."""

from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from ml4_assets.errors import CheckFailedError, InputError, Ml4Error
from ml4_assets.operations.experiment import FITTED, FROZEN, RECIPE, Experiment
from ml4_assets.operations.redaction import redact
from ml4_assets.operations.source.tables import stored_tables
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.frames import stack


class RefusedError(CheckFailedError):
    """A blocking check has just failed, and has been reported as a check."""


def failure(error: Ml4Error) -> dg.Failure:
    """Turn an error that a user can act on into a failure that no retry would cure."""
    metadata = {"exit_status": error.exit_status, "is_check": isinstance(error, RefusedError)}
    return dg.Failure(redact(str(error)), metadata, allow_retries=False)


class StoreIOManager(dg.ConfigurableIOManager):
    """Hands our assets to your own: a frame, a recipe, measures or a `Model`."""

    home: str

    def handle_output(self, context: dg.OutputContext, obj: None) -> None:
        """Do nothing: a step publishes its asset together with the verdicts of its checks."""

    def load_input(self, context: dg.InputContext) -> Any:
        """Stack the rows of the partitions that are built, or take the newest fitted value."""
        experiment, asset = context.asset_key.path
        keys = context.asset_partition_keys if context.has_asset_partitions else [WHOLE]
        files = [AssetFile(Path(self.home), experiment, asset, key) for key in sorted(keys)]
        try:
            return _together([file for file in files if file.verdicts()] or files[-1:], asset)
        except Ml4Error as error:
            raise failure(error) from None


def _together(files: list[AssetFile], asset: str) -> Any:
    if asset not in FITTED:
        frames = [file.load().rows for file in files]
        return stack([frame for frame in frames if len(frame.columns)] or [pd.DataFrame()])
    reason = "It has no such partition."
    for file in reversed(files):
        if getattr(value := file.load().value(), "tables_needed", None):
            return value.with_tables(stored_tables(Experiment.load(file.home, file.experiment)))
        if value is not None:
            return value[RECIPE] if asset == FROZEN else value
        reason = file.require().skipped or "It was pruned."
    raise InputError(f"There is no {asset} to load. {reason}")
