"""With an id: which of the landed rows stand, and the labels that are joined to them."""

from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.ingest.columns import Strings
from ml4_assets.pipeline.operations.identity import labels_for, plain, standing_rows
from ml4_assets.pipeline.operations.sources import Export, relabelled, stacked
from ml4_assets.planning.labels import read_labels
from ml4_assets.store.artifact import read_columns
from ml4_assets.store.frames import PARTITION_COLUMN
from ml4_assets.store.slot import cached_manifest


def find_standing(
    landed: list[Path], labels: list[pd.DataFrame], cfg: Ml4Config
) -> tuple[Export, Strings]:
    """Return each standing row's place among its partition's landed rows, and that partition.

    Only ids and labels are read, so a new export costs little however wide the others are.
    """
    rows = pd.concat([_keys(path, cfg) for path in landed], ignore_index=True)
    rows["place"], joined = rows.groupby("partition").cumcount(), None
    if labels:
        joined = labels_for(rows["id"], stacked(labels, cfg), cfg)
        rows["labelled"] |= pd.notna(joined)
    kept = standing_rows(rows)
    counts = {
        "were replaced by later rows with the same id": len(rows) - len(kept),
        "have no id, so nothing can replace them": int(kept["id"].isna().sum()),
    }
    table = pd.DataFrame({"place": kept["place"].to_numpy()})
    if joined is not None:
        table["label"] = pd.Series(joined[kept.index]).infer_objects()
    notes = [f"{n:,} rows {what}." for what, n in counts.items() if n]
    return Export(table, notes), kept["partition"].to_numpy()


def only_standing(
    pieces: list[pd.DataFrame], standing: pd.DataFrame
) -> tuple[list[pd.DataFrame], pd.DataFrame]:
    """Drop the rows that were replaced. ``standing`` gets each row's new place."""
    places, starts = np.sort(standing["place"]), np.cumsum([0, *map(len, pieces)])
    shares = np.split(places, np.searchsorted(places, starts[1:-1]))
    kept = [p.take(s - at) for p, s, at in zip(pieces, shares, starts, strict=False) if len(s)]
    return kept, standing.assign(place=np.searchsorted(places, standing["place"]))


def arranged(frame: pd.DataFrame, standing: pd.DataFrame, cfg: Ml4Config) -> pd.DataFrame:
    """Put rows in id order, so that the same rows in other files make nothing stale."""
    frame = frame.take(standing["place"]).reset_index(drop=True)
    if "label" not in standing:
        return frame
    return relabelled(frame, standing["label"].to_numpy(object), cfg)


def _keys(path: Path, cfg: Ml4Config) -> pd.DataFrame:
    name = str(cfg.data.id_column)
    found = read_columns(path, [name, cfg.target])
    labelled = cfg.target in found and pd.notna(read_labels(found[cfg.target].array))
    return pd.DataFrame(
        {
            "partition": found[PARTITION_COLUMN],
            "id": plain(found[name]) if name in found else None,
            "labelled": labelled,
            "file": Path(cached_manifest(path).slot).name,
        }
    )
