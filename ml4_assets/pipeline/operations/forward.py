"""Scores a partition with a model that never saw it: the true forward performance."""

from dataclasses import replace
from datetime import datetime

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.evaluation.drift import column_drift, drift, performance_decay, score_labelled
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.pipeline.operations.products import Product


def score_partition(
    cleaned: pd.DataFrame, model: Model, model_key: str, cfg: Ml4Config, as_of: datetime | None
) -> Product:
    if gone := [name for name in model.input_names if name not in cleaned]:
        return Product.skipping(
            f"The model of {model_key} reads {quoted(gone)}, which the config no longer has. "
            "A backfill trains it anew."
        )
    # Limits are today's, not those that the model was trained under.
    model = replace(model, config=model.config.model_copy(update={"checks": cfg.checks}))
    facts: dict[str, object] = {"model": model_key}
    try:
        scored = score_labelled(model, cleaned, as_of)
    except InputError as error:  # a class that is new: the rows can be scored, but not measured
        decay = Verdict("performance_decay", False, str(error), (cfg.target,))
    else:
        decay = performance_decay(model, scored)
        if scored is not None:
            figures = {"n_rows": len(scored.data), **scored.metrics()}
            facts |= {f"forward.{name}": figure for name, figure in figures.items()}
    shifts = column_drift(model, cleaned)
    facts["drift"] = float(shifts["psi"] @ shifts["weight"])
    scores = model.score(cleaned).assign(model=model_key)
    carried = [name for name in (cfg.data.id_column, cfg.split.time_column, cfg.target) if name]
    rows = pd.concat([cleaned[carried], scores], axis=1)
    return Product(rows, verdicts=(drift(model, cleaned), decay), facts=facts)
