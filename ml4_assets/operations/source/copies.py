"""The store's copy of a source file: its rows, sorted by partition, with a hash for each."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ml4_assets.columns import Strings
from ml4_assets.errors import Ml4Error
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.reading import Export
from ml4_assets.store.artifact import Artifact, BrokenChainError, read_partition
from ml4_assets.store.frames import content_hash
from ml4_assets.store.manifest import Manifest, digest
from ml4_assets.store.slot import cached_manifest

LATEST_ROWS = "standing/rows.duckdb"
"""Within the folder of copies, the table of the rows that no later row has replaced."""


@dataclass(frozen=True)
class Copy:
    path: Path
    source: str
    inputs: dict[str, str]
    """The versions of the source and of the settings that it was read with."""
    hashes: dict[str, str]
    """The content hash of its rows in each partition."""
    counts: dict[str, int]
    """The number of its rows in each partition."""
    sizes: dict[str, int]
    """The number of rows that each file gave, where the source is several read as one."""
    notes: list[str]
    """What the user should hear about how it was read."""

    @classmethod
    def at(cls, path: Path) -> Self:
        try:
            manifest = cached_manifest(path)
        except BrokenChainError as error:  # no asset's fault: the next scan replaces it
            raise Ml4Error(f"{path} {error.fault}. Materialise raw_frame again.") from error
        return cls(path, manifest.slot, manifest.inputs, **manifest.facts)

    def rows(self, partition: str) -> pd.DataFrame:
        """Read one partition's rows. A damaged copy is removed, so that the next scan redoes it."""
        with suppress(BrokenChainError):
            rows = read_partition(self.path, partition)
            if content_hash(rows) == self.hashes[partition]:
                return rows
        self.path.unlink(missing_ok=True)
        raise Ml4Error(f"The copy of {self.source} in the store has changed. Run again.")


def copies_folder(experiment: Experiment) -> Path:
    return experiment.landing


def is_current(path: Path, inputs: dict[str, str]) -> bool:
    with suppress(FileNotFoundError, BrokenChainError):
        return cached_manifest(path).inputs == inputs
    return False


def write_copy(
    path: Path, source: str, inputs: dict[str, str], export: Export, partitions: Strings
) -> None:
    """Store an export, given the partition of each of its rows."""
    frame, groups = export.rows, pd.Series(partitions).groupby(partitions).indices
    facts = {
        "notes": export.notes,
        "sizes": export.sizes,
        "hashes": {key: content_hash(frame.take(rows)) for key, rows in groups.items()},
        "counts": {key: len(rows) for key, rows in groups.items()},
    }
    order = np.concatenate([*groups.values(), np.empty(0, int)])
    manifest = Manifest(slot=source, inputs=inputs, facts=facts)
    Artifact(manifest, frame.take(order), {}).write(path, partitions[order].tolist())


def by_partition(copies: Iterable[Copy]) -> dict[str, list[Copy]]:
    holders = defaultdict(list)
    for copy in copies:
        for partition in copy.hashes:
            holders[partition].append(copy)
    return dict(holders)


def rows_version(copies: Iterable[Copy]) -> str:
    return digest([copy.hashes for copy in copies])
