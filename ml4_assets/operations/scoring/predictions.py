"""The scored assets: each partition by a model that never saw it, and the rows yet to be known."""

import warnings
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from ml4_assets.columns.labels import read_labels
from ml4_assets.errors import InputError, Ml4Warning, TooFewRowsError, quoted
from ml4_assets.evaluation.drift import column_drift, drift, performance_decay
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.operations.building.products import Product
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.experiment import CHAMPION, CLEANED, PREDICTOR, RAW
from ml4_assets.operations.scoring.current import restored, with_stored_history, with_stored_tables
from ml4_assets.operations.scoring.issued_scores import IssuedScores, first_scores, note_scores
from ml4_assets.operations.source.opening import source_of
from ml4_assets.operations.source.row_ids import given_ids, row_ids
from ml4_assets.operations.source.tables import stored_tables
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.related.question import active_entities
from ml4_assets.sources.reader import read
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.frames import stack
from ml4_assets.store.manifest import window_of


def score_open_rows(state: StoreState) -> Product:
    """Give the champion the rows of `score`, a question's entities, or the unlabelled rows."""
    experiment, champion = state.experiment, state.load(CHAMPION, WHOLE)
    if champion.manifest.skipped:
        return Product.skipping(champion.manifest.skipped)
    model = with_stored_tables(restored(champion, experiment), experiment)
    cfg, facts = model.config, {"model": champion.manifest.window}
    if experiment.cfg.score.is_set:
        rows = read(source_of(experiment, experiment.cfg.score), cfg).frame(keep_unreadable=True)
    elif cfg.question.is_asked:
        rows = active_entities(stored_tables(experiment), cfg)
    else:
        rows = experiment.file(RAW).load().rows
        rows = rows[pd.isna(read_labels(rows[cfg.target].array))].reset_index(drop=True)
    model = with_stored_history(model, experiment, champion, rows)
    with experiment.record.writer(champion) as writer:
        scores, facts["model_id"] = _scores(model, rows), writer.model_id
        note_scores(writer, given_ids(rows, cfg), scores, cfg)
        writer.commit()
    scored = rows.join(scores.assign(model_id=writer.model_id), lsuffix="_given")
    return Product(scored, verdicts=(drift(model, rows),), facts=facts)


def score_partition(state: StoreState, partition: str, inputs: dict[str, str]) -> Product:
    """Score the rows that have no score on record, and measure all by the score that they have."""
    experiment, cfg, stored = state.experiment, state.experiment.cfg, state.load(CLEANED, partition)
    if stored.manifest.skipped or "model" not in inputs:
        return Product.skipping(stored.manifest.skipped or "No earlier window has a model.")
    cleaned, key, windows = stored.rows, inputs["model"], experiment.training_windows
    model = (predictor := state.load(PREDICTOR, key, inputs[PREDICTOR])).value()
    if gone := [name for name in model.input_names if name not in cleaned]:
        return Product.skipping(
            f"The model of {key} reads {quoted(gone)}, which the config no longer has. "
            "A backfill trains it anew."
        )
    if windows and model.reads_history and (interim := state.interim(key, partition)):
        rows = stack([state.load(CLEANED, between).rows for between in interim])
        model = model.with_history(rows[rows[cfg.split.time_column] >= windows.end(key)])
    model = with_stored_tables(model, experiment)
    issued = first_scores(experiment.record, cleaned, cfg)
    if len(new := cleaned.index.difference(issued.index)):
        with experiment.record.writer(predictor) as writer:
            scores = _scores(model, cleaned).take(new)  # look-backs read the other rows too
            note_scores(writer, row_ids(cleaned, cfg)[new], scores, cfg, partition)
            writer.commit()
        issued = first_scores(experiment.record, cleaned, cfg)  # another run's may have come first
    issued["model"] = issued["model_id"].map(window_of)
    facts: dict[str, object] = {
        name: ", ".join(issued[name].value_counts().index) for name in ("model", "model_id")
    }
    # The scores are judged against the model that issued most of them, if these rows still suit it.
    if (issuer := issued["model_id"].mode()[0]) != predictor.manifest.model_id:
        earlier = with_stored_tables(experiment.record.model(issuer).value(), experiment)
        model = earlier if set(earlier.input_names) <= set(cleaned) else model
    # Limits are today's, not those that the model was trained under.
    model = replace(model, config=model.config.model_copy(update={"checks": cfg.checks}))
    scored = None
    try:
        with suppress(TooFewRowsError):
            data = labelled(cleaned, cfg, state.labels_as_of(partition), model.recipe.classes)
            scored = IssuedScores.of(data, issued, cfg)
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


def _scores(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=Ml4Warning):  # `drift` tells
        return model.score(rows)
