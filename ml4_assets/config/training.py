"""The models, the rows and shapes that they are held to, and how they are judged."""

import os
from typing import Literal

from pydantic import Field, JsonValue, NonNegativeInt, PositiveFloat, PositiveInt

from ml4_assets.config.section import Section, Share

LabelMetric = Literal["accuracy", "balanced_accuracy", "f1"]
Deviance = Literal["poisson_deviance", "tweedie_deviance"]
Metric = Literal["roc_auc", "pr_auc", "log_loss", LabelMetric, "rmse", "mae", "r2", Deviance]

DECISION_KEYS = ("decision_metric", "decision_threshold", "costs", "coverage")
"""The settings that `Model.with_decision` changes without training again."""
Resampler = Literal["oversample", "undersample", "smote"]


class Costs(Section):
    """What each kind of mistake costs, in any one unit."""

    false_positive: float = Field(gt=0, allow_inf_nan=False)
    """Of predicting the positive class wrongly."""
    false_negative: float = Field(gt=0, allow_inf_nan=False)
    """Of missing it."""


class TrainingConfig(Section):
    """Model families, the bag that tunes them, and what is fitted on its predictions."""

    models: list[str] = []
    """The families to blend: ours, `package.module:Class`, or an entry point's name. Default: a
    portfolio that the planner picks for the table."""
    portfolio: Literal["standard", "extended"] = "standard"
    """`extended` has more members, which learn more slowly, and a network if PyTorch is there."""
    hyperparameters: dict[str, list[dict[str, JsonValue]]] = {}
    """Replaces a family's members: one set of hyperparameters for each."""
    eval_metric: Metric | None = None
    """What the blend is chosen for. Default: `roc_auc`, `log_loss` or `rmse`, by problem type."""
    num_bag_folds: int = Field(default=5, ge=2)
    """Folds of the bag that picks boosting rounds, blend weights and calibration. Of random or
    grouped folds, only as many run as judge 12,000 rows and 1,000 of each class: at least two."""
    num_refits: PositiveInt = 1
    """How many times each booster is fitted on all rows, with its own seed, to be averaged."""
    time_limit: PositiveFloat | None = None
    """Seconds for the run. Rounds are cut, and later folds and refits skipped, to meet it."""
    num_cpus: PositiveInt | None = None
    """Threads. Default: `OMP_NUM_THREADS`, else all the cores that the process may use."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers then fit the members. Needs `.[dask]`."""
    seed: NonNegativeInt = 0
    """Seeds folds, samples and models, but not the holdout."""
    calibrate: bool = True
    """Rescale probabilities on the bag's out-of-fold predictions."""
    decision_metric: LabelMetric | None = None
    """What the binary threshold is tuned for. Default: `eval_metric` if one of these, else none."""
    decision_threshold: float | None = Field(default=None, gt=0, lt=1)
    """A fixed binary threshold. Untuned, it is 0.5."""
    costs: Costs | None = None
    """`false_positive` and `false_negative`: a binary model predicts the cheaper label."""
    coverage: float = Field(default=0.9, gt=0, lt=1)
    """The share of labels that conformal intervals and sets should hold."""
    permutation_importance: bool = True
    """Measure on the holdout what shuffling each raw column costs."""

    @property
    def threads(self) -> int:
        import joblib  # unlike `os`, it counts a container's quota

        inherited = os.environ.get("OMP_NUM_THREADS", "")
        return self.num_cpus or (inherited.isdigit() and int(inherited)) or int(joblib.cpu_count())


class ConstraintsConfig(Section):
    """Monotone directions and scorecards, for binary and regression targets."""

    monotone: dict[str, Literal[1, -1]] = {}
    """Numeric columns that may only raise (1) or only lower (-1) the prediction."""
    derive_monotone: bool = False
    """Also constrain the numeric columns whose trend with the target is clear."""
    derive_min_correlation: Share = 0.1
    """The least |Spearman correlation| of a clear trend."""
    regulated_kind: Literal["scorecard"] | None = None
    """`scorecard` builds a logistic model on weights of evidence, with a points table."""
    coarse_max_bands: int = Field(default=8, ge=2)
    """The most bands per numeric column of a scorecard."""
    coarse_min_share: float = Field(default=0.05, gt=0, le=0.5)
    """The least share of rows in a band."""


class SamplingConfig(Section):
    """Resampling and outlier removal. Neither touches a row that is scored or measured."""

    method: Resampler | None = None
    """How to even out the classes."""
    ratio: float = Field(default=1, gt=0, le=1)
    """The size of each small class afterwards, relative to the largest."""
    smote_neighbors: PositiveInt = 5
    """The neighbours among which SMOTE interpolates."""
    outlier_fraction: float = Field(default=0, ge=0, lt=0.5)
    """The share of training rows that an isolation forest removes."""
