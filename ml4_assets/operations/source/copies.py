"""The store's copy of a source file: its rows, sorted by partition, with a hash for each."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ml4_assets.columns import Strings
from ml4_assets.config import Ml4Config
from ml4_assets.errors import Ml4Error, quoted
from ml4_assets.operations.experiment import Experiment
from ml4_assets.sources.reader import read
from ml4_assets.sources.source import Source
from ml4_assets.store.artifact import Artifact, BrokenChainError, find_manifest, read_partition
from ml4_assets.store.frames import content_hash, stack
from ml4_assets.store.manifest import Manifest, digest


@dataclass(frozen=True, eq=False)
class ReadRows:
    """The rows of a file, or of several read as one, and the reader's notes for the user."""

    rows: pd.DataFrame
    notes: list[str]
    sizes: dict[str, int] = field(default_factory=dict)
    """How many of the rows each file gave, in order."""


def read_source(experiment: Experiment, source: Source) -> ReadRows:
    cfg = experiment.cfg
    reading = read(source, cfg)
    frame, notes = reading.frame(keep_unreadable=True), reading.left_out()
    known = {*cfg.input_columns(), *cfg.structural_columns(), *cfg.data.drop_columns}
    if unused := [name for name in frame if name not in known and name != cfg.split.time_column]:
        notes.append(f"{quoted(unused)} is not used, having no role in the config's data section.")
    return ReadRows(frame, notes, reading.sizes())


def stacked(pieces: list[pd.DataFrame], cfg: Ml4Config) -> pd.DataFrame:
    """Concatenate the rows of files that were read apart."""
    frame = stack(pieces)
    # A column with an unreadable cell stays text in that file alone. Spell the rest as text too.
    # So with times that have another offset in each file, since no type holds them.
    for name in frame.select_dtypes(object):
        if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer", "datetime"):
            mark = cfg.data.decimal_marks.get(name, ".")
            frame[name] = frame[name].map(partial(_spelled, mark), na_action="ignore")
    return frame


def _spelled(decimal_mark: str, cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return str(cell).removesuffix(".0").replace(".", "," if decimal_mark == "," else ".")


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
        with disposable(path):
            if (manifest := find_manifest(path)) is None:
                raise FileNotFoundError(path)
        return cls(path, manifest.place, manifest.inputs, **manifest.facts)

    def rows(self, partition: str) -> pd.DataFrame:
        with disposable(self.path):
            rows = read_partition(self.path, partition)
            if content_hash(rows) != self.hashes[partition]:
                raise BrokenChainError(self.path, "holds rows that do not match their hash")
        return rows


@contextmanager
def disposable(path: Path) -> Iterator[None]:
    """Remove a copy that turns out to be damaged. It is no asset's fault, and a scan redoes it."""
    try:
        yield
    except (FileNotFoundError, BrokenChainError) as error:
        path.unlink(missing_ok=True)
        raise Ml4Error(f"{path}, a copy of the source, has changed. Run again.") from error


def is_current(path: Path, inputs: dict[str, str]) -> bool:
    return (found := find_manifest(path)) is not None and found.inputs == inputs


def write_copy(
    path: Path, source: str, inputs: dict[str, str], read: ReadRows, partitions: Strings
) -> None:
    """Store rows that were read, given the partition of each."""
    frame, groups = read.rows, pd.Series(partitions).groupby(partitions).indices
    facts = {
        "notes": read.notes,
        "sizes": read.sizes,
        "hashes": {key: content_hash(frame.take(rows)) for key, rows in groups.items()},
        "counts": {key: len(rows) for key, rows in groups.items()},
    }
    order = np.concatenate([*groups.values(), np.empty(0, int)])
    manifest = Manifest(place=source, inputs=inputs, facts=facts)
    Artifact(manifest, frame.take(order), {}).write(path, partitions[order].tolist())


def rows_version(copies: Iterable[Copy]) -> str:
    return digest([copy.hashes for copy in copies])
