"""The store's IO manager."""

from pathlib import Path
from typing import Any

import dagster as dg

from ml4_assets.errors import Ml4Error
from ml4_assets.operations.building.builder import Attempt
from ml4_assets.operations.building.products import value_of
from ml4_assets.operations.redaction import redact
from ml4_assets.store.slot import WHOLE, Slot


def failure(error: Ml4Error) -> dg.Failure:
    """Turn an error that a user can act on into a failure that no retry would cure."""
    metadata = {"exit_status": error.exit_status}
    return dg.Failure(redact(str(error)), metadata, allow_retries=False)


class StoreIOManager(dg.ConfigurableIOManager):
    """Publishes assets, and hands them to your own: a frame, a recipe or a `Model`."""

    home: str

    def handle_output(self, context: dg.OutputContext, obj: Attempt) -> None:
        try:
            obj.publish()
        except Ml4Error as error:
            raise failure(error) from None

    def load_input(self, context: dg.InputContext) -> Any:
        """Return the value, or for several partitions a dict of them. A skipped one is ``None``."""
        experiment, asset = context.asset_key.path
        keys = context.asset_partition_keys if context.has_asset_partitions else [WHOLE]
        slots = [Slot(Path(self.home), experiment, asset, key) for key in keys]
        if len(slots) == 1:
            return value_of(slots[0].load())
        return {slot.partition: value_of(slot.load()) for slot in slots if slot.verdicts()}
