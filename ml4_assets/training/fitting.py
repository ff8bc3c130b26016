"""Train one member on one fold: a pure job, which gives the same wherever it runs."""

from dataclasses import dataclass, replace

import numpy as np

from ml4_assets.columns import Floats, Ints, Matrix
from ml4_assets.config import Ml4Config
from ml4_assets.errors import Ml4Error, TrainingError
from ml4_assets.model.log_target import Exponential, LogScale
from ml4_assets.model.member import Member, Scaler
from ml4_assets.model.metrics import METRICS, metric_name
from ml4_assets.model.scorers import Constant
from ml4_assets.recipe import Kind
from ml4_assets.steps.base import TrainingRows
from ml4_assets.steps.target import Target
from ml4_assets.training.family import FitTask, Fitted
from ml4_assets.training.fold import FoldRows
from ml4_assets.training.roster import Candidate
from ml4_assets.training.view import signs, view


@dataclass(frozen=True)
class Job:
    candidate: Candidate
    cfg: Ml4Config
    seed: int
    threads: int = 1
    rounds: int | None = None
    seconds: float | None = None


def fit_member(fold: FoldRows, job: Job) -> tuple[Member, int | None]:
    """Return the member and its best round. Raises ``TimeoutError`` if it cannot finish."""
    candidate, family = job.candidate, job.candidate.family
    kinds = view(fold, candidate)
    features = tuple(kinds)
    codes = tuple(i for i, name in enumerate(features) if kinds[name] is Kind.CODE)
    origins, y_origin = fold.train.columns.origins(features), fold.train.y.origin
    matrix, y = fold.train.columns.matrix(features, origins), fold.train.y.minus(y_origin)
    scaler = Scaler.fit(matrix, family.clipped_tail) if family.scaled else None
    matrix = matrix if scaler is None else scaler.apply(matrix)
    rows = fold.chain.resample(TrainingRows(matrix, y, fold.train.weights, codes))
    seen = np.unique(rows.y.values).astype(int) if y.n_classes else np.arange(0)
    average = Constant(_average(rows, seen))
    member = Member(candidate.name, features, scaler, average, y.n_classes, seen, origins, y_origin)
    if np.ptp(rows.y.values) == 0 or not _varies(rows.matrix):
        return member, None

    valid = _validation(member, fold, rows) if family.stops_early else None
    constrained = signs(fold, candidate)
    task = FitTask(
        train=_without_gaps(rows, seen),
        valid=valid and _without_gaps(valid, seen),
        rounds=job.rounds,
        params=candidate.params,
        signs=tuple(constrained.get(name, 0) for name in features),
        drifting=np.array([name in fold.drifting for name in features]),
        loss=_loss(job.cfg, y),
        seed=job.seed,
        threads=job.threads,
        seconds=job.seconds,
        power=None if candidate.log_target else METRICS[metric_name(job.cfg)].power,
    )
    try:
        fitted = _fit_logarithm(candidate, task) if candidate.log_target else family.fit(task)
    except Ml4Error:
        raise
    except (TypeError, ValueError) as error:
        raise TrainingError(
            f"{candidate.name} could not be trained: {error}. Correct training.hyperparameters, "
            f"or remove {candidate.family_name} from training.models."
        ) from error
    _require_slots(candidate, fitted, task.train)
    return replace(member, scorer=fitted.scorer), fitted.rounds


def _loss(cfg: Ml4Config, y: Target) -> str:
    """Rounds stop on a smooth loss, which a fold with one class cannot break."""
    if y.n_classes:
        return "log_loss"
    return "mae" if cfg.training.eval_metric == "mae" else "rmse"


def _fit_logarithm(candidate: Candidate, task: FitTask) -> Fitted:
    scale = LogScale.of(task.train.y.values)

    def logged(rows: TrainingRows) -> TrainingRows:
        return replace(rows, y=Target(scale.apply(rows.y.values)))

    train, valid = logged(task.train), task.valid and logged(task.valid)
    fitted = candidate.family.fit(replace(task, train=train, valid=valid, in_logs=True))
    if task.loss == "mae":  # unlifted, it is near the median
        return replace(fitted, scorer=Exponential(fitted.scorer, scale, lift=1))
    return replace(fitted, scorer=Exponential.fit(fitted.scorer, scale, task.train))


def _require_slots(candidate: Candidate, fitted: Fitted, rows: TrainingRows) -> None:
    """A scorer of another shape would be broadcast into the blend, in silence."""
    wanted = (2, rows.y.n_classes if rows.y.n_classes > 2 else 1)
    if (found := np.shape(fitted.scorer.predict(rows.matrix[:2]))) != wanted:
        raise TrainingError(
            f"The scorer of {candidate.name} gives the shape {found} for two rows. Make it give "
            f"{wanted}: a column for each of three or more classes, or else one."
        )


def _validation(member: Member, fold: FoldRows, rows: TrainingRows) -> TrainingRows | None:
    """Return the rows that stop the rounds: those of the classes that the fold can learn."""
    if fold.valid is None:
        return None
    y, weights = fold.valid.y.minus(member.target_origin), fold.valid.weights
    known = np.flatnonzero(np.isin(y.values, member.seen) | (y.n_classes == 0))
    if not len(known):
        return rows  # the library still needs rows to stop on
    if y.n_classes and len(rows.y) != len(fold.train):
        # Judge a resampled fit under the class balance that it was given.
        given, true = (_sizes(labels) for labels in (rows.y, fold.train.y))
        tilt = (given / np.maximum(true, 1))[y.values.astype(int)]
        weights = tilt if weights is None else weights * tilt
    matrix = member.matrix(fold.valid.columns)[known]
    return TrainingRows(matrix, y[known], None if weights is None else weights[known], rows.codes)


def _without_gaps(rows: TrainingRows, seen: Ints) -> TrainingRows:
    """Number the classes that the fold holds without gaps, as most libraries require."""
    if not rows.y.n_classes:
        return rows
    return replace(rows, y=Target(np.searchsorted(seen, rows.y.values).astype(float), len(seen)))


def _sizes(y: Target) -> Ints:
    return np.bincount(y.values.astype(int), minlength=y.n_classes)


def _average(rows: TrainingRows, seen: Ints) -> Floats:
    """Return the mean label, or each class's share: of two classes, only the second's."""
    y, classes = rows.y, seen[1:] if len(seen) == 2 else seen
    slots = np.equal.outer(classes, y.values) if y.n_classes else y.slots()
    return np.asarray(np.average(slots, axis=1, weights=rows.weights))


def _varies(matrix: Matrix) -> bool:
    return any(len(np.unique(column)) > 1 for column in matrix.T)
