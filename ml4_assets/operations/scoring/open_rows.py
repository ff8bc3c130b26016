"""Scores with the champion the rows of `score`, a question's entities, or the unlabelled rows."""

import warnings
from dataclasses import replace

import pandas as pd

from ml4_assets.columns.labels import read_labels
from ml4_assets.errors import Ml4Warning
from ml4_assets.evaluation.drift import drift
from ml4_assets.operations.building.products import Product, value_of
from ml4_assets.operations.champion import reading_config
from ml4_assets.operations.experiment import RAW, Experiment
from ml4_assets.operations.scoring.current import with_stored_history
from ml4_assets.operations.scoring.issued_scores import note_scores
from ml4_assets.operations.scoring.tables import with_stored_tables
from ml4_assets.operations.source.opening import source_of
from ml4_assets.operations.source.row_ids import given_ids
from ml4_assets.operations.source.tables import stored_tables
from ml4_assets.planning.related.question import active_entities
from ml4_assets.sources.reader import read
from ml4_assets.store.artifact import Artifact


def score_open_rows(experiment: Experiment, champion: Artifact) -> Product:
    """Return the rows as they were read, in order, with their scores beside them."""
    if champion.manifest.skipped:
        return Product.skipping(champion.manifest.skipped)
    model, window = value_of(champion), champion.manifest.inputs["model"]
    model = replace(model, config=(cfg := reading_config(model, experiment)))
    model = with_stored_tables(model, experiment)
    if experiment.cfg.score.is_set:
        rows = read(source_of(experiment, experiment.cfg.score), cfg).frame(keep_unreadable=True)
    elif cfg.question.is_asked:
        rows = active_entities(stored_tables(experiment), cfg)
    else:
        rows = experiment.slot(RAW).load().rows
        rows = rows[pd.isna(read_labels(rows[cfg.target].array))].reset_index(drop=True)
    model = with_stored_history(model, experiment, champion, rows)
    with experiment.record.issuing(champion, window) as issue:
        with warnings.catch_warnings(action="ignore", category=Ml4Warning):  # `drift` tells
            scores = model.score(rows).assign(model_id=issue.model_id)
        note_scores(issue, given_ids(rows, cfg), scores, cfg)
        issue.commit()
    return Product(
        rows.join(scores, lsuffix="_given"),
        verdicts=(drift(model, rows),),
        facts={"model": window, "model_id": issue.model_id},
    )
