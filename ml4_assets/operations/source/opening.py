"""Opens an experiment's sources, and keeps the frames that upstream assets hand over.

An asset's frame exists only inside the run that loads it. Kept as a file, it can be read by the
daemon, the command line and every later run, like any other source.
"""

from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow.parquet as pq

from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.sources.files import Files
from ml4_assets.sources.frames import InMemory
from ml4_assets.sources.opening import beside, open_source
from ml4_assets.sources.source import Source
from ml4_assets.store.disk import replacing


class NotReceivedError(InputError):
    """An upstream asset has handed over no rows yet."""


def source_of(experiment: Experiment, location: Location | None = None) -> Source:
    """Open the rows to learn from, or another of the experiment's locations."""
    own = experiment.cfg.source
    location = location or own
    if not location.place and location.query:
        location = Location(path=own.path, url_env=own.url_env, query=location.query)
    elif not location.place and location.table and own.place:
        location = beside(own, location.table, experiment.home)
    if not location.asset:
        return open_source(location, experiment.home)
    folder = received(experiment, location.asset)
    if not any(folder.glob("[!.]*.parquet")):
        raise NotReceivedError(
            f"{experiment.name} has had no rows from the asset {location.asset} yet. "
            "Materialise both in Dagster."
        )
    return Files(folder, Location())


def hand_over(
    experiment: Experiment, asset: str, rows: Any, unchanged: Iterable[str | None] = ()
) -> None:
    """Keep an upstream asset's frame, or the frames that it gives by partition.

    What it gave before goes, but for the partitions that are ``unchanged``.
    """
    folder = received(experiment, asset)
    kept = {_file(folder, asset, key) for key in unchanged}
    for key, frame in (rows if isinstance(rows, Mapping) else {None: rows}).items():
        # An IO manager gives ``None`` for a partition that has not been materialised.
        if frame is not None and (table := InMemory(frame, f"The asset {asset}").table()).columns:
            kept.add(path := _file(folder, asset, key))
            pq.write_table(table, content := BytesIO())
            if not path.exists() or path.read_bytes() != content.getbuffer():  # or a scan reads it
                with replacing(path) as aside:
                    aside.write_bytes(content.getbuffer())
    for path in set(folder.glob("[!.]*.parquet")) - kept:
        path.unlink(missing_ok=True)


def received(experiment: Experiment, asset: str) -> Path:
    return experiment.folder / ".received" / f"asset {quote(asset, safe='')}"


def _file(folder: Path, asset: str, partition: str | None) -> Path:
    """Name the file after the asset, since messages about its rows show that name."""
    words = [asset.rpartition("/")[2].lstrip("._~") or "rows", *filter(None, [partition])]
    return folder / f"{quote(' '.join(words), safe=' :')}.parquet"
