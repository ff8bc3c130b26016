"""Scores a partition with a model that never saw it: the true forward performance."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, Ml4Warning, TooFewRowsError, quoted
from ml4_assets.evaluation.drift import column_drift, drift, performance_decay
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.operations.building.products import Product, value_of
from ml4_assets.operations.scoring.issued_scores import (
    IssuedScores,
    first_scores,
    note_scores,
)
from ml4_assets.operations.source.row_ids import row_ids
from ml4_assets.planning.labelled import labelled
from ml4_assets.store.record import Issue, window_of


def score_partition(
    cleaned: pd.DataFrame,
    partition: str,
    model: Model,
    issue: Issue,
    cfg: Ml4Config,
    as_of: datetime | None,
    reading: Callable[[Model], Model],
) -> Product:
    """Score the rows that have no score on record, and measure all by the score that they have.

    ``reading`` gives a model its related tables.
    """
    if gone := [name for name in model.input_names if name not in cleaned]:
        return Product.skipping(
            f"The model of {issue.key} reads {quoted(gone)}, which the config no longer has. "
            "A backfill trains it anew."
        )
    model, issued = reading(model), first_scores(issue.record, cleaned, cfg)
    if len(new := cleaned.index.difference(issued.index)):
        # Look-backs read the other rows too.
        with warnings.catch_warnings(action="ignore", category=Ml4Warning):  # `drift` tells
            scores = model.score(cleaned).take(new)
        note_scores(issue, row_ids(cleaned, cfg)[new], scores, cfg, partition)
        issue.commit()
        issued = first_scores(issue.record, cleaned, cfg)  # another run's may have come first
    issued["model"] = issued["model_id"].map(window_of)
    facts: dict[str, object] = {
        name: ", ".join(issued[name].value_counts().index) for name in ("model", "model_id")
    }
    # The scores are judged against the model that issued most of them, if these rows still suit it.
    if (issuer := issued["model_id"].mode()[0]) != issue.model_id:
        earlier = reading(value_of(issue.record.model(issuer)))
        model = earlier if set(earlier.input_names) <= set(cleaned) else model
    # Limits are today's, not those that the model was trained under.
    model = replace(model, config=model.config.model_copy(update={"checks": cfg.checks}))
    scored = None
    try:
        with suppress(TooFewRowsError):
            scored = IssuedScores.of(
                labelled(cleaned, cfg, as_of, model.recipe.classes), issued, cfg
            )
    except InputError as error:  # a class that is new: the rows can be scored, but not measured
        decay = Verdict("performance_decay", False, str(error), (cfg.target,))
    else:
        decay = performance_decay(model, scored)
    if scored is not None:
        figures = {"n_rows": len(scored.data), **scored.metrics()}
        facts |= {f"forward.{name}": figure for name, figure in figures.items()}
    shifts = column_drift(model, cleaned)
    facts["drift"] = float(shifts["psi"] @ shifts["weight"])
    facts["column_drift"] = shifts.to_dict("records")
    provenance = ["model", "model_id", "issued_at"]
    scores = issued.drop(columns=["row_id", "issued_by", *provenance])
    named = (cfg.data.id_column, *cfg.related.links, cfg.split.time_column, cfg.target)
    carried = list(dict.fromkeys(filter(None, named)))
    rows = pd.concat([cleaned[carried], scores, issued[provenance]], axis=1)
    return Product(rows, verdicts=(drift(model, cleaned), decay), facts=facts)
