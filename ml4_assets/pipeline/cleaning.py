"""Raw rows to typed rows."""

import pandas as pd

from ml4_assets.columns import Columns
from ml4_assets.columns.frames import frame_columns, named
from ml4_assets.columns.labels import read_labels
from ml4_assets.config import Ml4Config
from ml4_assets.planning.families.clean import table_cleaner


def clean_frame(raw: pd.DataFrame, cfg: Ml4Config) -> pd.DataFrame:
    """Type every column that a resolved config names. Each row depends on that row alone."""
    raw = named(raw)
    # Rows that are only scored or measured need have none of these.
    for name in filter(None, [cfg.target, cfg.split.fold_column, cfg.split.holdout_column]):
        raw = raw if name in raw else raw.assign(**{name: None})
    clean = table_cleaner(cfg)
    frame = Columns(clean.transform(frame_columns(raw, clean.input_names())), len(raw)).to_frame()
    if cfg.target not in frame:
        frame[cfg.target] = pd.Series(read_labels(raw[cfg.target].array)).infer_objects()
    # Of names that differ only in case, SQL knows the first by its own, and views read these three.
    keys = [name for name in (cfg.target, cfg.data.id_column, cfg.split.time_column) if name]
    if {name.lower() for name in keys} & {name.lower() for name in frame if name not in keys}:
        return frame[list(dict.fromkeys([*keys, *frame]))]
    return frame
