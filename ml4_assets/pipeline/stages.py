"""The one pipeline, as data: `fit` loops over it, and each stage becomes a Dagster asset.

A stage or check runs the function of the same name in `work`, and `views` turns a stage's value
into rows. Both are looked up when first called, so that reading this table imports no ML library.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.pipeline.run import Run

if TYPE_CHECKING:
    import pandas as pd


def _function(module: str, name: str) -> Any:
    return getattr(import_module(f"ml4_assets.pipeline.{module}"), name)


@dataclass(frozen=True)
class Check:
    name: str
    blocking: bool
    description: str

    def judge(self, run: Run, value: Any) -> Verdict:
        verdict: Verdict = _function("work", self.name)(run, value)
        return verdict


@dataclass(frozen=True)
class Stage:
    name: str
    description: str
    inputs: tuple[str, ...]
    """Earlier stages. Every stage also reads the cleaned rows."""
    sections: tuple[str, ...]
    """The config sections that can change its value."""
    checks: tuple[Check, ...] = ()
    view: str | None = None
    """Its function in `views`, if that has another name."""

    def compute(self, run: Run) -> Any:
        return _function("work", self.name)(run)

    def rows(self, value: Any) -> "pd.DataFrame":
        return _function("views", self.view or self.name)(value)


def restore(files: Mapping[str, bytes]) -> Any:
    """Unpack any stage's value."""
    return _function("work", "restore")(files)


_SPLITTING = ("data", "split", "training")
_SELECTING = (*_SPLITTING, "feature_selection", "stateful_fe", "temporal", "constraints")
_MINING = (*_SELECTING, "target_encoding", "domains")
_PLANNING = (*_MINING, "encoding", "text", "sampling")

STAGES = (
    Stage(
        "holdout_split",
        "The rows kept back for the reported score, chosen before anything is fitted.",
        (),
        _SPLITTING,
        (
            Check(
                "split_isolation",
                True,
                "No row or group is on both sides, and training is earlier.",
            ),
            Check("split_duplicates", False, "Few holdout rows repeat a training row."),
            Check("label_maturity", False, "The newest rows are labelled like the earlier ones."),
        ),
    ),
    Stage(
        "selection_survivors",
        "The declared columns that the plan is built on, and why the others went.",
        ("holdout_split",),
        _SELECTING,
    ),
    Stage(
        "tgi_pairs",
        "The pairs of columns that trees split on together, and what became of each.",
        ("holdout_split", "selection_survivors"),
        _MINING,
    ),
    Stage(
        "recipe",
        "The frozen, fingerprinted plan of every feature.",
        ("holdout_split", "selection_survivors", "tgi_pairs"),
        _PLANNING,
        (
            Check("locus_legality", True, "Each step runs where its kind may."),
            Check(
                "label_blindness", True, "No feature moves with a label that its row may not see."
            ),
        ),
    ),
    Stage(
        "evaluation_model",
        "The model tuned and fitted without the holdout.",
        ("holdout_split", "recipe"),
        _PLANNING,
        view="model",
    ),
    Stage(
        "measures",
        "How the evaluation model does on the holdout.",
        ("holdout_split", "selection_survivors", "evaluation_model"),
        _PLANNING,
        (
            Check("beats_baseline", False, "The model does better than a constant prediction."),
            Check("no_degradation", False, "Every step ran as specified."),
            Check("prune_cost", False, "Feature selection cost little skill."),
        ),
    ),
    Stage(
        "predictor",
        "The same recipe and settings, fitted on every labelled row.",
        ("recipe", "evaluation_model", "measures"),
        _PLANNING,
        (Check("replay", True, "Loaded afresh, it scores the same, alone or in a batch."),),
        view="model",
    ),
)
