"""What a guest needs of Dagster's assets, and no public method gives. Tests pin both parts."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import dagster as dg


class GuestAsset(dg.AssetsDefinition):
    def map_asset_specs(self, fn: Callable[[dg.AssetSpec], dg.AssetSpec]) -> Self:
        """Wait for dependencies that are added later, which Dagster draws but does not wire."""
        [spec], wired = map(fn, self.specs), self.keys_by_input_name
        added = {dep.asset_key for dep in spec.deps} - set(wired.values())
        if not added:
            return type(self)(**super().map_asset_specs(lambda _: spec).get_attributes_dict())
        keys = {key.to_python_identifier(): key for key in added}
        ins = {**self.op.ins, **{name: dg.In(dg.Nothing) for name in keys}}
        changes: dict[str, Any] = {
            "specs": [spec],
            "node_def": self.op.with_replaced_properties(self.op.name, ins=ins),
            "keys_by_input_name": {**wired, **keys},
        }
        return type(self)(**self.get_attributes_dict() | changes)

    def get_resource_requirements(self) -> Iterator[Any]:
        """Ask for the store as a plain resource: `materialize_to_memory` refuses an IO manager."""
        needs = super().get_resource_requirements()
        return (need for need in needs if need.expected_type is not dg.IOManagerDefinition)
