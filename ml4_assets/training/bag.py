"""Cross-validate every member, for out-of-fold predictions and boosting rounds."""

import logging
import math
import time
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, TooFewRowsError, TrainingError
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.splits.isolation import Fold
from ml4_assets.steps.base import Degradation
from ml4_assets.training.fitting import Job, fit_member
from ml4_assets.training.fold import FoldRows, encode_fold
from ml4_assets.training.roster import Candidate, roster
from ml4_assets.training.workers import workers

logger = logging.getLogger(__name__)

_LEAST_SECONDS = 0.3
# Of the bag's time. Fewer folds cost less accuracy than members that stop short do.
_MOST_FOR_A_FOLD = 0.65
# No further fold is run once so many rows are judged, and so many of the rarest class.
_ENOUGH_ROWS, _ENOUGH_OF_A_CLASS = 12_000, 1_000
# More rows than these would not change what a fold settles, and judging them is slow.
_JUDGED_ROWS = 150_000
_JUDGED_OF_A_CLASS = 5_000


@dataclass(frozen=True)
class FoldResult:
    """How one member did on one fold."""

    predictions: Floats
    rounds: int | None
    n_rows: int
    """The number of rows that it trained on."""
    seconds: float
    hurried: bool


@dataclass
class Trial:
    """One member's record across the folds."""

    candidate: Candidate
    folds: list[FoldResult] = field(default_factory=list)

    @property
    def predictions(self) -> Floats:
        return np.vstack([fold.predictions for fold in self.folds])


@dataclass
class Bag:
    trials: list[Trial]
    width: int = 1
    """How many jobs ran at once."""
    validated: list[Ints] = field(default_factory=list)
    """The rows that each fold predicted."""
    encoding_seconds: list[float] = field(default_factory=list)
    degradations: list[Degradation] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    """What the time limit cost."""


@dataclass(frozen=True)
class _Running:
    fold: Fold
    summary: "Future[Any]"
    jobs: list[tuple[Trial, "Future[Any]"]]


def run_bag(data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config, deadline: float | None) -> Bag:
    """Run the folds on rows that have passed the GLOBAL chain. ``deadline`` is a `time.time`."""
    # Latest first: that forward fold is the most telling, and a deadline skips the last to run.
    folds = _needed(data.isolation.bag(cfg.training.num_bag_folds)[::-1], data)
    if not folds:
        raise TooFewRowsError(
            f"The {len(data):,} training rows cannot be cut into {data.isolation.policy} folds. "
            "Add rows from more groups or times, or shorten split.label_delay."
        )
    bag = Bag([Trial(c) for c in roster(cfg, recipe) if c.suits(data.y)])
    if not bag.trials:
        raise InputError(
            "Every member has log_target, which needs a regression on a right-skewed quantity that "
            "is never negative. Add a member without it to training.hyperparameters."
        )
    # Under a deadline each fold is waited for, to learn whether there is time for another.
    with workers(cfg, len(data), len(bag.trials) * (1 if deadline else len(folds))) as pool:
        bag.width, shared, fold_seconds = pool.width, pool.share(data), 0.0
        running: list[_Running] = []
        most_seconds = (deadline - time.time()) * _MOST_FOR_A_FOLD if deadline else 0
        for number, whole in enumerate(folds):
            started = time.time()
            if deadline and number and started + fold_seconds > deadline:
                bag.cut_short.append(f"only {number} of {len(folds)} folds ran")
                break
            logger.info("Training fold %d of %d", number + 1, len(folds))
            fold = Fold(whole.train, _enough(whole.valid, data))
            rows = pool.submit(encode_fold, shared, recipe, fold)
            running.append(_Running(fold, pool.submit(_summary, rows), []))
            until = deadline and started + most_seconds
            for position, trial in enumerate(bag.trials):
                job = Job(trial.candidate, cfg, cfg.training.seed + number, pool.threads)
                # Twice an even share: most members need less, and pass the rest on.
                share = min(1, 2 * pool.width / (len(bag.trials) - position + 1))
                running[-1].jobs.append((trial, pool.submit(_try, rows, job, until, share)))
            if deadline:
                _collect(bag, running.pop())
            fold_seconds = time.time() - started
        for waiting in running:
            _collect(bag, waiting)
    return bag


def _needed(folds: list[Fold], data: Dataset) -> list[Fold]:
    """Leave out the random folds that would add no evidence: their members are not kept.

    Each span of time, and each of the user's own folds, says something that the others do not.
    """
    if data.isolation.times is not None or data.isolation.folds is not None:
        return folds
    share = _ENOUGH_ROWS / len(data)
    if data.y.n_classes:
        rarest = np.unique(data.y.values, return_counts=True)[1].min()
        share = max(share, _ENOUGH_OF_A_CLASS / rarest)
    return folds[: max(2, math.ceil(share * len(folds)))]


def _enough(valid: Ints, data: Dataset) -> Ints:
    """Return a sample of a large fold's validation rows, with plenty of the rarest class."""
    most = _JUDGED_ROWS
    if data.y.n_classes:
        rarest = np.unique(data.y.values[valid], return_counts=True)[1].min()
        most = max(most, int(len(valid) * _JUDGED_OF_A_CLASS / rarest))
    return valid[data.isolation.take(valid).sample(most)]


def _summary(rows: FoldRows) -> tuple[list[Degradation], float]:
    return rows.chain.degradations(), rows.seconds


def _try(rows: FoldRows, job: Job, until: float | None, share: float) -> FoldResult | None:
    """Fit and predict, in a share of the time that is left. None if that is too little."""
    assert rows.valid is not None
    started = time.time()
    allowed = until and max(_LEAST_SECONDS, (until - started) * share)
    try:
        member, rounds = fit_member(rows, replace(job, seconds=allowed))
    except TimeoutError:
        return None
    spent = time.time() - started
    hurried = bool(rounds and allowed and spent > 0.9 * allowed)
    return FoldResult(member.predict(rows.valid.columns), rounds, len(rows.train), spent, hurried)


def _collect(bag: Bag, running: _Running) -> None:
    degradations, seconds = running.summary.result()
    bag.validated.append(running.fold.valid)
    bag.degradations += degradations
    bag.encoding_seconds.append(seconds)
    for trial, job in running.jobs:
        if (result := job.result()) is None:
            bag.trials = [other for other in bag.trials if other is not trial]
            bag.cut_short.append(f"{trial.candidate.name} could not finish a fold and was left out")
            continue
        trial.folds.append(result)
        if result.hurried:
            bag.cut_short.append(f"{trial.candidate.name} stopped boosting early")
    if not bag.trials:
        raise TrainingError("No model finished in time. Raise training.time_limit.")
