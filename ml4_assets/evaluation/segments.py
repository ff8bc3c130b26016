"""What a score means in practice: totals, the top of the list, and segments."""

import numpy as np
import pandas as pd

from ml4_assets.columns import Strings
from ml4_assets.errors import InputError
from ml4_assets.evaluation.metrics import Scored


def totals(scored: Scored) -> pd.DataFrame:
    """Return the `predicted` and `actual` sum of the target, or count of each scored class."""
    weights = scored.data.row_weights
    return pd.DataFrame(
        {"class": label, "predicted": weights @ stated, "actual": weights @ truth}
        for label, truth, stated in scored.slots()
    )


def top(scored: Scored, k: int) -> pd.DataFrame:
    """Return each class's `precision`, `recall` and `lift` among its ``k`` likeliest rows."""
    if not scored.data.classes:
        raise InputError("Precision and recall need classes, and this is a regression. Drop --top.")
    k, lines = min(k, len(scored.data)), []
    for label, truth, stated in scored.slots():
        cut = np.sort(stated)[-k]
        above = stated > cut
        # Rows that tie at the cut share the places left, so their order decides nothing.
        hits = truth[above].sum() + (k - above.sum()) * truth[stated == cut].mean()
        recall = hits / truth.sum() if truth.any() else np.nan
        lift = recall * len(truth) / k
        lines.append(
            {"class": label, "k": k, "precision": hits / k, "recall": recall, "lift": lift}
        )
    return pd.DataFrame(lines)


def by_segment(scored: Scored, segments: Strings, metric: str) -> pd.DataFrame:
    """Return each segment's rows, metric with its interval, and totals, in order of appearance."""
    lines = []
    for name in pd.unique(segments):
        part = scored.take(np.flatnonzero(segments == name))
        span = part.intervals().get(metric, {})
        figures = {metric: part.metrics().get(metric), **dict.fromkeys(("low", "high")), **span}
        for sums in totals(part).to_dict("records"):
            lines.append({"segment": name, "rows": len(part.data), **figures, **sums})
    return pd.DataFrame(lines).astype(dict.fromkeys((metric, "low", "high"), float))
