"""What is kept of a trained model, so that it can be judged after its rows have changed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ml4_assets.archive import pack
from ml4_assets.columns import Columns, Ints
from ml4_assets.evaluation.headline import headline_metric
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model import Model
from ml4_assets.model.files import restore
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.row_ids import row_keys
from ml4_assets.pipeline.run import Run
from ml4_assets.planning.dataset import Dataset
from ml4_assets.splits import Isolation
from ml4_assets.splits.holdout import Holdout
from ml4_assets.steps.target import Target
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.models import StoredModel
from ml4_assets.store.record import model_id

_EVIDENCE = "evidence"


@dataclass(frozen=True, eq=False)
class Evidence:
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
        if (files := stored.parts().get(_EVIDENCE)) is None:
            return None
        state = restore(files)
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


def keep(
    experiment: Experiment, predictor: Artifact, window: str, evidence: Evidence | None = None
) -> None:
    """Keep a predictor under its id, unless it is there."""
    if experiment.models.get(model_id(window, predictor.manifest)) is None:
        beside = {_EVIDENCE: evidence.packed()} if evidence else {}
        figures = _figures(restore(predictor.files), predictor)
        experiment.models.keep(predictor, window, figures, beside)


def _figures(model: Model, predictor: Artifact) -> dict[str, Any]:
    measures = model.measures
    metric = headline_metric(measures, measures["holdout"])
    interval = measures["intervals"].get(metric, {})
    return {
        "target": model.config.target,
        "metric": metric,
        "holdout_score": measures["holdout"][metric],
        "low": interval.get("low", np.nan),
        "high": interval.get("high", np.nan),
        "baseline": measures["baseline"][metric],
        "beats_baseline": predictor.manifest.facts.get("beats_baseline", True),
        "training_rows": measures["split"]["n_train"],
        "holdout_rows": measures["holdout"]["n_rows"],
        "fingerprint": model.recipe.fingerprint,
        "settings": model.config.to_yaml(),
    }


def stored_models(experiment: Experiment) -> pd.DataFrame:
    """Return the view `models`: each model's id, role and holdout score, the newest first."""
    champion = experiment.champion_id()
    return pd.DataFrame(
        {**model.figures, "trained_at": model.manifest.created, "is_champion": model.id == champion}
        for model in experiment.models.newest_first()
    )
