"""Source files, read once each and kept in the store with their rows sorted into partitions.

A file is read again whenever it is touched, but assets depend only on the hash of each
partition's rows: so a correction reaches the partitions it changed, and no others.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, Ml4Error, quoted
from ml4_assets.ingest.columns import Strings
from ml4_assets.ingest.files import find_files, folder_columns
from ml4_assets.ingest.reader import read
from ml4_assets.ingest.values import to_times
from ml4_assets.pipeline.operations.experiment import RAW, Experiment
from ml4_assets.pipeline.operations.keys import settings
from ml4_assets.pipeline.operations.windows import now
from ml4_assets.store.artifact import Artifact, BrokenChainError, read_partition
from ml4_assets.store.disk import locked
from ml4_assets.store.frames import content_hash, stack
from ml4_assets.store.manifest import Manifest, digest
from ml4_assets.store.slot import WHOLE, cached_manifest

RETIRED = ".retired"
_NO_TIME = ""


class UnsettledError(Ml4Error):
    """A source file is still being written."""


def scan(experiment: Experiment, settle_seconds: float = 0) -> None:
    """Bring the landed copies up to date with the source."""
    files, windows = find_files(experiment.source), experiment.data_windows
    if (
        settle_seconds
        and max(file.stat().st_ctime for file in files) > time.time() - settle_seconds
    ):
        raise UnsettledError("The source changed a moment ago. Waiting for it to settle.")
    # Without partitions the source is one table, exactly as `read_table` gives it.
    sources = {file: [file] for file in files} if windows else {experiment.source: files}
    folder, reading = _folder(experiment), [settings(experiment.cfg, RAW), str(windows)]
    with locked(folder / "lock"):
        wanted = {folder / f"{digest(str(source))[:32]}.duckdb": source for source in sources}
        for path, source in wanted.items():
            inputs = {"files": _stamp(sources[source]), "reading": digest(reading)}
            with suppress(FileNotFoundError, BrokenChainError):
                if cached_manifest(path).inputs == inputs:
                    continue
            frame, notes = _read(experiment, source)
            if _stamp(sources[source]) != inputs["files"]:
                raise UnsettledError(
                    f"{source} changed while it was read. Try again once it is whole."
                )
            manifest = Manifest(slot=str(source), inputs=inputs, facts={"notes": notes})
            _land(frame, _partitions(experiment, source, frame), manifest, path)
        for path in set(folder.glob("*.duckdb")) - set(wanted):
            path.unlink()
        _retire_strays(experiment)


class Landing:
    """What the last scan found."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    def hashes(self, partition: str) -> list[str]:
        """Return the hash of each file's share of a partition, in file order."""
        return [manifest.facts["hashes"][partition] for _, manifest in self._holding(partition)]

    def rows(self, partition: str) -> pd.DataFrame:
        pieces = list(self._read(partition))
        if len(pieces) < 2:
            return pieces[0] if pieces else pd.DataFrame()
        # Filled with blanks, a column that one file lacks would slip past `schema_contract`.
        needed = self._experiment.cfg.input_columns()
        lacking = [name for name in needed if any(name not in piece for piece in pieces)]
        return _stacked(pieces, self._experiment.cfg).drop(columns=lacking, errors="ignore")

    def newest(self) -> str | None:
        """Return the last partition that has rows."""
        return max(filter(self._holding, self._in_range()), default=None)

    def left_out(self) -> list[str]:
        """Say which lines the reader passed over, and how many rows are in no partition."""
        counts: Counter[str] = Counter()
        inside, windows = self._in_range(), self._experiment.data_windows
        for key in self._files.keys() - inside:
            reason = "with no time" if key == _NO_TIME else "in windows that have not begun"
            if windows and _NO_TIME < key < windows.first:
                reason = "before operations.first_partition"
            counts[reason] += sum(found.facts["counts"][key] for _, found in self._files[key])
        notes = {
            note for held in self._files.values() for _, m in held for note in m.facts["notes"]
        }
        return [*sorted(notes), *(f"{n:,} rows {why} are left out." for why, n in counts.items())]

    def _in_range(self) -> set[str]:
        windows = self._experiment.data_windows
        return self._files.keys() & (windows.up_to(now()) if windows else [WHOLE])

    def _holding(self, partition: str) -> list[tuple[Path, Manifest]]:
        return [] if self._experiment.excludes(partition) else self._files.get(partition, [])

    def _read(self, partition: str) -> Iterator[pd.DataFrame]:
        for path, manifest in self._holding(partition):
            with suppress(BrokenChainError):
                piece = read_partition(path, partition)
                if content_hash(piece) == manifest.facts["hashes"][partition]:
                    yield piece
                    continue
            path.unlink(missing_ok=True)
            raise Ml4Error(f"The copy of {manifest.slot} in the store has changed. Run again.")

    @cached_property
    def _files(self) -> dict[str, list[tuple[Path, Manifest]]]:
        paths = _folder(self._experiment).glob("*.duckdb")
        try:
            landed = [(path, cached_manifest(path)) for path in paths]
        except BrokenChainError as error:  # no asset's fault: the next scan replaces it
            raise Ml4Error(f"{error.path} {error.fault}. Materialise raw_frame again.") from error
        files = defaultdict(list)
        for path, manifest in sorted(landed, key=lambda pair: Path(pair[1].slot)):
            for partition in manifest.facts["hashes"]:
                files[partition].append((path, manifest))
        return dict(files)


def _folder(experiment: Experiment) -> Path:
    return experiment.folder / ".landing"


def _stamp(files: list[Path]) -> str:
    stats = {str(file): file.stat() for file in files}
    return digest({name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()})


def _read(experiment: Experiment, source: Path) -> tuple[pd.DataFrame, list[str]]:
    reading = read(source, experiment.cfg)
    frame = reading.frame(keep_unreadable=True)
    for name, value in folder_columns(source, experiment.source).items():
        if name not in frame:
            frame[name] = value
    cfg, notes = experiment.cfg, reading.left_out()
    known = {*cfg.input_columns(), *cfg.structural_columns(), *cfg.data.drop_columns}
    if unused := [name for name in frame if name not in known and name != cfg.split.time_column]:
        notes.append(f"{quoted(unused)} is not used, having no role in the config's data section.")
    return frame, notes


def _stacked(pieces: list[pd.DataFrame], cfg: Ml4Config) -> pd.DataFrame:
    frame = stack(pieces)
    # A column with an unreadable cell stays text in that file alone. Spell the rest as text too.
    for name in frame.select_dtypes(object):
        if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer"):
            mark = cfg.data.decimal_marks.get(name, ".")
            frame[name] = frame[name].map(partial(_spelled, mark), na_action="ignore")
    return frame


def _spelled(decimal_mark: str, cell: object) -> str:
    return str(cell).replace(".", decimal_mark) if isinstance(cell, float) else str(cell)


def _partitions(experiment: Experiment, source: Path, frame: pd.DataFrame) -> Strings:
    cfg, windows = experiment.cfg, experiment.data_windows
    if windows is None or not len(frame):
        return np.full(len(frame), WHOLE, dtype=object)
    name = cfg.split.time_column or ""
    times = to_times(frame[name].array, cfg.data.date_formats.get(name)) if name in frame else None
    if times is None or np.isnan(times).all():
        raise InputError(
            f"{source} has no readable times in column {name!r}, so its rows belong to no "
            "partition. Mend the file, or move it out of the source."
        )
    return windows.holding(times)


def _land(frame: pd.DataFrame, keys: Strings, manifest: Manifest, path: Path) -> None:
    groups = pd.Series(keys).groupby(keys).indices
    facts = manifest.facts | {
        "hashes": {key: content_hash(frame.take(rows)) for key, rows in groups.items()},
        "counts": {key: len(rows) for key, rows in groups.items()},
    }
    order = np.concatenate([*groups.values(), np.empty(0, int)])
    manifest = manifest.model_copy(update={"facts": facts})
    Artifact(manifest, frame.take(order), {}).write(path, keys[order].tolist())


def _retire_strays(experiment: Experiment) -> None:
    """Set aside files whose keys are no partitions any more, since SQL would count them twice."""
    known = cache(lambda windows: set(windows.up_to(now())) if windows else {WHOLE})
    for path in experiment.folder.glob("[!.]*/*.duckdb"):
        asset, _, key = path.stem.rpartition(".")  # verdicts are named for their asset
        if key not in known(experiment.windows(asset or path.parent.name)):
            path.replace(path.with_suffix(RETIRED))
