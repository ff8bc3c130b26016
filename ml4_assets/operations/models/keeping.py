"""What is kept of a trained model, so that it can be judged after its rows have changed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ml4_assets.archive import pack, unpack
from ml4_assets.columns import Columns, Ints
from ml4_assets.evaluation.headline import headline_metric
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model import Model
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.row_ids import row_keys
from ml4_assets.pipeline.run import Run
from ml4_assets.planning.dataset import Dataset
from ml4_assets.splits import Isolation
from ml4_assets.splits.holdout import Holdout
from ml4_assets.steps.target import Target
from ml4_assets.store import catalogue
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.models import StoredModel

_VALIDATION = "evidence"


@dataclass(frozen=True, eq=False)
class Validation:
    """A predictor's counterpart that was fitted without the holdout, and what it made of that."""

    model: Model
    trained_on: Ints
    """The `row_keys` of the rows that this model learned from."""
    held_out: Ints
    labelled: Ints
    """Those of every row that the predictor learned from."""
    holdout: Scored
    """Labels and scores, without the rows' columns."""

    @classmethod
    def of(cls, run: Run, model: Model, holdout: Holdout) -> Self:
        keys = row_keys(run.frame, run.cfg)[run.data.origin]
        held = run.data.take(holdout.fold.valid)
        scored = Scored(held, run.with_tables(model).predict_columns(held.columns), model.decision)
        sides = keys[holdout.fold.train], keys[holdout.fold.valid]
        return cls(model, *sides, keys, scored.take(np.arange(len(held))))

    @classmethod
    def kept_with(cls, stored: StoredModel) -> Self | None:
        """Return ``None`` for a model that an earlier release trained."""
        if not (files := stored.part(_VALIDATION)):
            return None
        state = unpack(files)
        y, keys = Target(**state.pop("y")), Isolation(**state.pop("isolation"))
        model, weights = state["model"], state.pop("weights")
        data = Dataset(Columns({}, len(y)), y, keys, model.recipe.classes, weights)
        return cls(holdout=Scored(data, state.pop("scores"), model.decision), **state)

    def packed(self) -> dict[str, bytes]:
        data = self.holdout.data
        holdout = {
            "y": vars(data.y),
            "isolation": vars(replace(data.isolation, draws=None)),
            "weights": data.weights,
            "scores": self.holdout.scores,
        }
        return pack({k: v for k, v in vars(self).items() if k != "holdout"} | holdout)


def keep(experiment: Experiment, predictor: Artifact, validation: Validation | None = None) -> None:
    """Keep a predictor under its id, unless it is there."""
    own = predictor.manifest
    if own.model_id in experiment.models:
        return
    model = predictor.value()
    measures, metric = model.measures, headline_metric(model.measures, model.measures["holdout"])
    figures = {
        "model_id": own.model_id,
        "target": model.config.target,
        "metric": metric,
        "holdout_score": measures["holdout"][metric],
        **{end: measures["intervals"].get(metric, {}).get(end, np.nan) for end in ("low", "high")},
        "baseline": measures["baseline"][metric],
        "beats_baseline": own.facts.get("beats_baseline", True),
        "training_rows": measures["split"]["n_train"],
        "holdout_rows": measures["holdout"]["n_rows"],
        "fingerprint": model.recipe.fingerprint,
        "settings": model.config.to_yaml(),
    }
    parts = {"predictor": predictor.files, _VALIDATION: validation.packed() if validation else {}}
    files = {f"{part}/{name}": parts[part][name] for part in parts for name in parts[part]}
    members = predictor.rows.to_json(orient="table", index=False, double_precision=15)
    facts = {"figures": figures, "members": members, "predictor": own.facts}
    rows = pd.DataFrame([figures]).assign(trained_at=own.created)
    kept = Artifact.of(rows, files, **own.model_dump(include=StoredModel.INHERITED), facts=facts)
    kept.write(experiment.folder / catalogue.MODELS / f"{own.model_id}.duckdb", own.window)
    catalogue.refresh(experiment.home)


def stored_models(experiment: Experiment) -> pd.DataFrame:
    """Return the view `models`: each model's id, role and holdout score, the newest first."""
    champion, models = experiment.champion_id(), experiment.models.values()
    return pd.DataFrame(
        m.manifest.facts["figures"]
        | {"trained_at": m.manifest.created, "is_champion": m.id == champion}
        for m in models
    )
