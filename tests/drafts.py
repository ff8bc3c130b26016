"""Run one of the planner's families on its own."""

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.clean import cleaner
from ml4_assets.splits import Isolation
from ml4_assets.steps.target import Target


def draft_of(raw, y=None, n_classes=2, **sections):
    """Start a draft on raw columns, whose roles ``data=`` declares."""
    cfg = Ml4Config(**sections)
    clean = cleaner(cfg, raw)
    columns = Columns(clean.transform(Columns({k: np.asarray(v) for k, v in raw.items()})))
    y = np.arange(columns.n_rows) % (n_classes or 7) if y is None else y
    target = Target(np.asarray(y, dtype=float), n_classes)
    draft = Draft(Dataset(columns, target, Isolation(columns.n_rows)), cfg, raw)
    draft.add(clean, "")
    return draft
