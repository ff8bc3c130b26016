"""Whether a quick model does better on rows whose entity, or time, it has also trained on."""

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.config import Ml4Config
from ml4_assets.evaluation.headline import loss_name
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.evaluation.paired import difference, row_by_row
from ml4_assets.evaluation.structure.suspects import Suspect
from ml4_assets.model.decision import FLOOR, Decision
from ml4_assets.model.metrics import METRICS
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import Table, boost

_CELLS, _LEAST_ROWS, _MOST_ROWS = 60_000, 1_500, 5_000
_JUDGED_SHARE = 0.3
# Free to learn a few rows by heart, as the real model is.
_KEEN = {"learning_rate": 0.3, "min_data_in_leaf": 3}
_ROUNDS = 20
_SMOOTHING = 2


def probe(data: Dataset, suspect: Suspect, cfg: Ml4Config, least_gain: float) -> Scored | None:
    """Return a quick model's output for new entities or later rows, if it is surely worse there.

    The same rows are predicted twice: without any of their kind to learn from, and with some
    of their kind. The second must cut the loss by the share ``least_gain``.
    """
    rows, groups = _sample(data, suspect), suspect.isolation.groups
    strict = suspect.isolation.take(rows).carve(_JUDGED_SHARE)
    if strict is None or len(strict.train) < len(strict.valid):
        return None
    data = data.take(rows)
    table, judged = Table(data.columns, list(data.columns)), data.take(strict.valid)

    def predict(train: Ints, valid: Ints) -> Floats:
        booster = boost(table, data.y, cfg, _ROUNDS, train, **_KEEN)
        scores = booster.predict(table.matrix[valid]).reshape(len(valid), -1)
        scores = np.hstack([1 - scores, scores]) if data.y.n_classes == 2 else scores
        return np.asarray(np.maximum(scores, FLOOR) if data.y.n_classes else scores)

    apart = Scored(judged, predict(strict.train, strict.valid), Decision())
    mixed = Scored(judged, apart.scores.copy(), Decision())
    if suspect.kind == "new_entities" and groups is not None:
        mixed.scores[:] = _corrected(apart, groups[rows][strict.valid])
    else:
        spare = np.random.default_rng(cfg.training.seed).permutation(strict.train)
        for half in judged.isolation.bag(2):
            train = np.concatenate([spare[len(half.train) :], strict.valid[half.train]])
            mixed.scores[half.valid] = predict(train, strict.valid[half.valid])
    found = difference(row_by_row(mixed), apart, METRICS[loss_name(bool(data.classes))])
    return apart if found.surely_better and found.gain > least_gain * found.score else None


def _corrected(scored: Scored, groups: Ints) -> Floats:
    """Add the mean error of each entity's other rows, which trees are slow to learn from a key."""
    y, entity = scored.data.y, np.unique(groups, return_inverse=True)[1]
    truth = np.eye(y.n_classes)[y.values.astype(int)] if y.n_classes else y.values[:, np.newaxis]
    errors, others = truth - scored.scores, np.bincount(entity)[entity, np.newaxis] - 1
    sums = np.column_stack([np.bincount(entity, column)[entity] for column in errors.T])
    scores = scored.scores + (sums - errors) / (others + _SMOOTHING)
    return np.asarray(scores.clip(0.02, 0.98) if y.n_classes else scores)


def _sample(data: Dataset, suspect: Suspect) -> Ints:
    """Keep entities whole, as a sample of rows would leave few of them repeated."""
    width = len(data.columns) * len(data.y.slots())
    most = int(np.clip(_CELLS // width, _LEAST_ROWS, _MOST_ROWS))
    groups = suspect.isolation.groups
    if groups is None or len(data) <= most or len(np.unique(groups)) * 10 < most:
        return data.isolation.sample(most)
    lots = np.random.default_rng(0).random(groups.max() + 1)[groups]
    return np.sort(np.argsort(lots, kind="stable")[:most])
