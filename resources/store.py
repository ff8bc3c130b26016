"""The store's IO manager."""

from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from ml4_assets.errors import InputError, Ml4Error
from ml4_assets.operations.building.builder import Attempt
from ml4_assets.operations.building.products import value_of
from ml4_assets.operations.experiment import (
    CHAMPION,
    EVALUATION_MODEL,
    MEASURES,
    PREDICTOR,
    RECIPE,
    Experiment,
)
from ml4_assets.operations.redaction import redact
from ml4_assets.operations.source.tables import stored_tables
from ml4_assets.store.frames import stack
from ml4_assets.store.slot import WHOLE, Slot


def failure(error: Ml4Error) -> dg.Failure:
    """Turn an error that a user can act on into a failure that no retry would cure."""
    metadata = {"exit_status": error.exit_status}
    return dg.Failure(redact(str(error)), metadata, allow_retries=False)


class StoreIOManager(dg.ConfigurableIOManager):
    """Publishes assets, and hands them to your own: a frame, a recipe, measures or a `Model`."""

    home: str

    def handle_output(self, context: dg.OutputContext, obj: Attempt) -> None:
        try:
            obj.publish()
        except Ml4Error as error:
            raise failure(error) from None

    def load_input(self, context: dg.InputContext) -> Any:
        """Stack the rows of the partitions that are built, or take the newest fitted value."""
        experiment, asset = context.asset_key.path
        keys = context.asset_partition_keys if context.has_asset_partitions else [WHOLE]
        slots = [Slot(Path(self.home), experiment, asset, key) for key in sorted(keys)]
        try:
            return _together([slot for slot in slots if slot.verdicts()] or slots[-1:], asset)
        except Ml4Error as error:
            raise failure(error) from None


def _ready(value: Any, slot: Slot) -> Any:
    """Give a model the related tables that it reads, so that it can score."""
    if not getattr(value, "tables_needed", None):
        return value
    return value.with_tables(stored_tables(Experiment.load(slot.home, slot.experiment)))


def _together(slots: list[Slot], asset: str) -> Any:
    if asset not in (RECIPE, EVALUATION_MODEL, MEASURES, PREDICTOR, CHAMPION):
        frames = [slot.load().rows for slot in slots]
        return stack([frame for frame in frames if len(frame.columns)] or [pd.DataFrame()])
    reason = "It has no such partition."
    for slot in reversed(slots):
        if not ((found := slot.require()).skipped or found.pruned):
            return _ready(value_of(slot.load()), slot)
        reason = found.skipped or "It was pruned."
    raise InputError(f"There is no {asset} to load. {reason}")
