"""Fit the bag and the final fits into `training.time_limit`."""

import time
from dataclasses import dataclass, replace

import numpy as np

from ml4_assets.config import Ml4Config
from ml4_assets.model.settings import Settings
from ml4_assets.training.bag import Bag, Trial

# What the two final fits, on the training rows and on all rows, cost together, in folds.
_FOLDS_A_REFIT = 4.5
# The share of the time that is kept for measuring and checking the models.
_KEPT_BACK = 0.1


@dataclass(frozen=True)
class Schedule:
    """Deadlines, as `time.time` values."""

    bag: float
    final_fits: float

    @classmethod
    def of(cls, cfg: Ml4Config, spent: float) -> "Schedule | None":
        """Share out what is left of the limit, after the ``spent`` seconds of planning."""
        training = cfg.training
        if training.time_limit is None:
            return None
        seconds = max(0, training.time_limit - spent) * (1 - _KEPT_BACK)
        # Repeats of the final fits get only the time that the bag leaves.
        share = training.num_bag_folds / (training.num_bag_folds + _FOLDS_A_REFIT)
        return cls(time.time() + seconds * share, time.time() + seconds)


def affordable(settings: Settings, bag: Bag, cfg: Ml4Config, deadline: float) -> Settings:
    """Cut the repeats of the final fits, then their rounds, to what can run by the deadline.

    Costs are foreseen from the bag's, so that a final fit depends on its settings alone.
    """
    growth = 1 / (1 - cfg.split.holdout_fraction)
    n_rows, n_all = settings.n_rows, round(settings.n_rows * growth)
    fixed, boosting = [0.0], [0.0]
    for trial, standing in zip(bag.trials, settings.standings, strict=True):
        if standing.weight and standing.rounds:
            work = n_rows * (
                standing.rounds + growth * Settings.scale_rounds(standing.rounds, n_rows, n_all)
            )
            boosting.append(work * _seconds_a_row_and_round(trial))
        elif standing.weight:
            fixed.append((n_rows + n_all) * _seconds_a_row_and_round(trial))
    rows_a_fold = np.mean([fold.n_rows for fold in bag.trials[0].folds])
    encoding = np.mean(bag.encoding_seconds) * (n_rows + n_all) / rows_a_fold
    left = deadline - time.time() - _side_by_side(fixed, bag.width)
    repeat = encoding + _side_by_side(boosting, bag.width)
    if not any(boosting) or left >= repeat * cfg.training.num_refits:
        return settings
    if (n_refits := int(left // repeat)) >= 1:
        note = f"boosters were refitted {n_refits} of {cfg.training.num_refits} times"
        return replace(settings, n_refits=n_refits, cut_short=(*settings.cut_short, note))
    # Below a third of the rounds that the folds chose, the model would not be the one they judged.
    kept = max(1 / 3, (left - encoding) / (repeat - encoding))
    return replace(
        settings,
        standings=tuple(
            replace(s, rounds=s.rounds and max(1, int(s.rounds * kept))) for s in settings.standings
        ),
        n_refits=1,
        cut_short=(*settings.cut_short, f"the final fits ran {kept:.0%} of their rounds"),
    )


def _seconds_a_row_and_round(trial: Trial) -> float:
    work = sum(fold.n_rows * (fold.rounds or 1) for fold in trial.folds)
    return sum(fold.seconds for fold in trial.folds) / work


def _side_by_side(seconds: list[float], width: int) -> float:
    return max(sum(seconds) / width, *seconds)
