"""Source files, read once each and kept in the store with their rows sorted into partitions.

A file is read again whenever it is touched, but assets depend only on the hash of each
partition's rows: so a correction reaches the partitions it changed, and no others.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.errors import InputError, Ml4Error
from ml4_assets.ingest.columns import Strings, Times
from ml4_assets.ingest.files import find_files, lateness
from ml4_assets.ingest.values import to_times
from ml4_assets.pipeline.operations.experiment import RAW, Experiment
from ml4_assets.pipeline.operations.keys import settings
from ml4_assets.pipeline.operations.sources import (
    Export,
    label_files,
    read_label_file,
    read_source,
    stacked,
)
from ml4_assets.pipeline.operations.standing import arranged, find_standing, only_standing
from ml4_assets.pipeline.operations.windows import now
from ml4_assets.store.artifact import Artifact, BrokenChainError, read_partition
from ml4_assets.store.catalogue import SCORES, SCORING_MODELS, describe_labels
from ml4_assets.store.disk import locked
from ml4_assets.store.frames import content_hash
from ml4_assets.store.manifest import Manifest, digest
from ml4_assets.store.slot import WHOLE, cached_manifest

RETIRED = ".retired"
_NO_TIME = ""
_STANDING = "standing/rows.duckdb"
_Copies = list[tuple[Path, Manifest]]


class UnsettledError(Ml4Error):
    """A source file is still being written."""


def scan(experiment: Experiment, settle_seconds: float = 0) -> None:
    """Bring the landed copies up to date with the source."""
    files, labels, cfg = find_files(experiment.source), label_files(experiment), experiment.cfg
    changed = max(file.stat().st_ctime for file in (*files, *labels))
    if settle_seconds and changed > time.time() - settle_seconds:
        raise UnsettledError("The source changed a moment ago. Waiting for it to settle.")
    # With neither partitions nor ids the source is one table, exactly as `read_table` gives it.
    sources, folder = {experiment.source: files}, _folder(experiment)
    if experiment.data_windows or cfg.data.id_column:
        sources = {file: [file] for file in sorted(files, key=lateness)}
    with locked(folder / "lock"):
        landed = _copy(experiment, sources, read_source, folder)
        joined = _copy(experiment, {f: [f] for f in labels}, read_label_file, folder / "labels")
        if cfg.data.id_column:
            _land_standing(experiment, landed, joined)
        else:
            (folder / _STANDING).unlink(missing_ok=True)
        _retire_strays(experiment)
        dated = cfg.split.time_column if cfg.split.time_column in cfg.data.date_columns else None
        delay = cfg.split.label_delay
        describe_labels(experiment.folder, cfg.data.id_column, cfg.target, dated, delay)


class Landing:
    """What the last scan found."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    def hashes(self, partition: str) -> list[str]:
        """Return the hash of each file's share of a partition, in file order."""
        holders = [*self._holding(partition), *self._standing.get(partition, [])]
        return [manifest.facts["hashes"][partition] for _, manifest in holders]

    def rows(self, partition: str) -> pd.DataFrame:
        cfg, holders = self._experiment.cfg, self._holding(partition)
        if not (pieces := list(_read(holders, partition))):
            return pd.DataFrame()
        if partition not in self._standing:
            return self._together(pieces)
        [(_, found)] = self._standing[partition]
        if found.inputs["rows"] != _contents(self._landed):
            raise Ml4Error("The source changed while its rows were being read. Run again.")
        [standing] = _read(self._standing[partition], partition)
        pieces, standing = only_standing(pieces, standing)
        return arranged(self._together(pieces), standing, cfg)

    def sizes(self, partition: str) -> dict[str, int]:
        """Return how many rows each file has in a partition, in order."""
        sizes: dict[str, int] = {}
        for _, found in self._holding(partition):
            own = {found.slot: found.facts["counts"][partition]}
            sizes |= found.facts["sizes"] if partition == WHOLE else own
        return sizes

    def newest(self) -> str | None:
        """Return the last partition that has rows."""
        return max(filter(self._holding, self._in_range()), default=None)

    def left_out(self) -> list[str]:
        """Say which lines the reader passed over, and how many rows are in no partition."""
        counts: Counter[str] = Counter()
        inside, windows = self._in_range(), self._experiment.data_windows
        files = self._standing or self._files
        for key in files.keys() - inside:
            reason = "with no time" if key == _NO_TIME else "in windows that have not begun"
            if windows and _NO_TIME < key < windows.first:
                reason = "before operations.first_partition"
            counts[reason] += sum(found.facts["counts"][key] for _, found in files[key])
        holders = [*self._files.values(), *self._standing.values()]
        notes = {note for held in holders for _, m in held for note in m.facts["notes"]}
        return [*sorted(notes), *(f"{n:,} rows {why} are left out." for why, n in counts.items())]

    def _in_range(self) -> set[str]:
        windows = self._experiment.data_windows
        return self._files.keys() & (windows.up_to(now()) if windows else [WHOLE])

    def _holding(self, partition: str) -> _Copies:
        is_used = partition in (self._standing or self._files)
        return (
            self._files.get(partition, [])
            if is_used and not self._experiment.excludes(partition)
            else []
        )

    def _together(self, pieces: list[pd.DataFrame]) -> pd.DataFrame:
        if len(pieces) == 1:
            return pieces[0]
        cfg = self._experiment.cfg
        # Filled with blanks, a column that one file lacks would slip past `schema_contract`.
        needed = filter(None, [*cfg.input_columns(), cfg.data.id_column])
        lacking = [name for name in needed if any(name not in piece for piece in pieces)]
        return stacked(pieces, cfg).drop(columns=lacking, errors="ignore")

    @cached_property
    def _landed(self) -> _Copies:
        copies = _described(list(_folder(self._experiment).glob("*.duckdb")))
        return sorted(copies, key=lambda pair: lateness(pair[1].slot))

    @cached_property
    def _files(self) -> dict[str, _Copies]:
        return _by_partition(self._landed)

    @cached_property
    def _standing(self) -> dict[str, _Copies]:
        path = _folder(self._experiment) / _STANDING
        return _by_partition(_described([path] if path.exists() else []))


def _described(paths: list[Path]) -> _Copies:
    try:
        return [(path, cached_manifest(path)) for path in paths]
    except BrokenChainError as error:  # no asset's fault: the next scan replaces it
        raise Ml4Error(f"{error.path} {error.fault}. Materialise raw_frame again.") from error


def _by_partition(copies: _Copies) -> dict[str, _Copies]:
    files = defaultdict(list)
    for path, manifest in copies:
        for partition in manifest.facts["hashes"]:
            files[partition].append((path, manifest))
    return dict(files)


def _contents(copies: _Copies) -> str:
    return digest([manifest.facts["hashes"] for _, manifest in copies])


def _read(copies: _Copies, partition: str) -> Iterator[pd.DataFrame]:
    for path, manifest in copies:
        with suppress(BrokenChainError):
            piece = read_partition(path, partition)
            if content_hash(piece) == manifest.facts["hashes"][partition]:
                yield piece
                continue
        path.unlink(missing_ok=True)
        raise Ml4Error(f"The copy of {manifest.slot} in the store has changed. Run again.")


def _folder(experiment: Experiment) -> Path:
    return experiment.folder / ".landing"


def _stamp(files: list[Path]) -> str:
    stats = {str(file): file.stat() for file in files}
    return digest({name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()})


def _is_current(path: Path, inputs: dict[str, str]) -> bool:
    with suppress(FileNotFoundError, BrokenChainError):
        return cached_manifest(path).inputs == inputs
    return False


def _copy(
    experiment: Experiment,
    sources: Mapping[Path, list[Path]],
    read: Callable[[Experiment, Path], Export],
    folder: Path,
) -> list[Path]:
    """Make a folder hold a current copy of each source and nothing else, and list the copies."""
    reading = digest([settings(experiment.cfg, RAW), str(experiment.data_windows)])
    wanted = {folder / f"{digest(str(source))[:32]}.duckdb": source for source in sources}
    for path, source in wanted.items():
        inputs = {"files": _stamp(sources[source]), "reading": reading}
        if _is_current(path, inputs):
            continue
        export = read(experiment, source)
        if _stamp(sources[source]) != inputs["files"]:
            raise UnsettledError(f"{source} changed while it was read. Try again once it is whole.")
        keys = np.full(len(export.rows), WHOLE, dtype=object)
        if read is read_source and experiment.data_windows and len(keys):
            keys = experiment.data_windows.holding(_times(experiment, source, export.rows))
        _land(export, keys, Manifest(slot=str(source), inputs=inputs), path)
    for path in set(folder.glob("*.duckdb")) - set(wanted):
        path.unlink()
    return list(wanted)


def _land_standing(experiment: Experiment, landed: list[Path], labels: list[Path]) -> None:
    path, inputs = _folder(experiment) / _STANDING, settings(experiment.cfg, RAW)
    inputs |= {"rows": _contents(_described(landed)), "labels": _contents(_described(labels))}
    if _is_current(path, inputs):
        return
    tables = list(_read(_by_partition(_described(labels)).get(WHOLE, []), WHOLE))
    try:
        export, keys = find_standing(landed, tables, experiment.cfg)
    except BrokenChainError as error:
        error.path.unlink()
        raise Ml4Error(f"{error.path} {error.fault}. Run again.") from error
    _land(export, keys, Manifest(slot="the ids", inputs=inputs), path)


def _times(experiment: Experiment, source: Path, frame: pd.DataFrame) -> Times:
    cfg = experiment.cfg
    name = cfg.split.time_column or ""
    times = to_times(frame[name].array, cfg.data.date_formats.get(name)) if name in frame else None
    if times is None or np.isnan(times).all():
        raise InputError(
            f"{source} has no readable times in column {name!r}, so its rows belong to no "
            "partition. Mend the file, or move it out of the source."
        )
    return times


def _land(export: Export, keys: Strings, manifest: Manifest, path: Path) -> None:
    frame, groups = export.rows, pd.Series(keys).groupby(keys).indices
    facts = {
        "notes": export.notes,
        "sizes": export.sizes,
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
        if path.parent.name in (SCORES, SCORING_MODELS):
            continue
        asset, _, key = path.stem.rpartition(".")  # verdicts are named for their asset
        if key not in known(experiment.windows(asset or path.parent.name)):
            path.replace(path.with_suffix(RETIRED))
