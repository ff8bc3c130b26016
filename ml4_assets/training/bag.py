"""Cross-validate every member, for out-of-fold predictions and boosting rounds."""

import logging
import time
from dataclasses import dataclass, field

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, TooFewRowsError, TrainingError
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.steps.base import Degradation
from ml4_assets.training.fitting import fit_member
from ml4_assets.training.fold import FoldRows
from ml4_assets.training.roster import Entrant, roster

logger = logging.getLogger(__name__)

_LEAST_SECONDS = 1.0
# More rows than these would not change what a fold settles, and judging them is slow.
_JUDGED_ROWS = 150_000
_JUDGED_OF_A_CLASS = 5_000


@dataclass
class Trial:
    """One member's record across the folds."""

    entrant: Entrant
    predictions: list[Floats] = field(default_factory=list)
    rounds: list[tuple[int, int]] = field(default_factory=list)
    """The best round of each fold, with the number of rows that it trained on."""
    seconds: float = 0


@dataclass
class Bag:
    trials: list[Trial]
    validated: list[Ints] = field(default_factory=list)
    """The rows that each fold predicted."""
    degradations: list[Degradation] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    """What the time limit cost."""


def run_bag(data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config, deadline: float | None) -> Bag:
    """Run the folds on rows that have passed the GLOBAL chain."""
    # Latest first: that forward fold is the most telling, and a deadline skips the last to run.
    folds = data.isolation.bag(cfg.training.num_bag_folds)[::-1]
    if not folds:
        raise TooFewRowsError(
            f"The {len(data):,} training rows cannot be cut into {data.isolation.policy} folds. "
            "Add rows from more groups or times, or shorten split.label_delay."
        )
    bag, fold_seconds = Bag([Trial(e) for e in roster(cfg) if e.suits(data.y)]), 0.0
    if not bag.trials:
        raise InputError(
            "Every member has log_target, which needs a regression on a right-skewed quantity that "
            "is never negative. Add a member without it to training.hyperparameters."
        )
    for number, fold in enumerate(folds):
        started = time.monotonic()
        if deadline is not None and number and started + fold_seconds > deadline:
            bag.cut_short.append(f"only {number} of {len(folds)} folds ran")
            break
        logger.info("Training fold %d of %d", number + 1, len(folds))
        valid = _enough(fold.valid, data)
        rows = FoldRows(recipe, data.take(fold.train), data.take(valid))
        fold_deadline = deadline and started + (deadline - started) / (len(folds) - number)
        _run_fold(bag, rows, cfg, cfg.training.seed + number, fold_deadline)
        bag.validated.append(valid)
        bag.degradations += rows.chain.degradations()
        fold_seconds = time.monotonic() - started
    return bag


def _enough(valid: Ints, data: Dataset) -> Ints:
    """Return a sample of a large fold's validation rows, with plenty of the rarest class."""
    most = _JUDGED_ROWS
    if data.y.n_classes:
        rarest = np.unique(data.y.values[valid], return_counts=True)[1].min()
        most = max(most, int(len(valid) * _JUDGED_OF_A_CLASS / rarest))
    return valid[data.isolation.take(valid).sample(most)]


def _run_fold(bag: Bag, rows: FoldRows, cfg: Ml4Config, seed: int, deadline: float | None) -> None:
    columns, waiting = rows.valid_columns, list(bag.trials)
    for position, trial in enumerate(waiting):
        started, name = time.monotonic(), trial.entrant.name
        # Twice an even share: most members need less, and pass the rest on.
        share = min(1, 2 / (len(waiting) - position + 1))
        seconds = deadline and max(_LEAST_SECONDS, (deadline - started) * share)
        try:
            member, rounds = fit_member(trial.entrant, rows, cfg, seed, seconds)
        except TimeoutError:
            bag.trials.remove(trial)
            bag.cut_short.append(f"{name} could not finish a fold and was left out")
            continue
        spent = time.monotonic() - started
        if rounds and seconds and spent > 0.9 * seconds:
            bag.cut_short.append(f"{name} stopped boosting early")
        trial.predictions.append(member.predict(columns))
        trial.rounds += [(rounds, len(rows.train))] if rounds else []
        trial.seconds += spent
    if not bag.trials:
        raise TrainingError("No model finished in time. Raise training.time_limit.")
