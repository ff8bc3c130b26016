"""Out-of-fold target encoding of five columns of strings, with the final fit on all rows."""

from collections.abc import Iterator
from functools import partial
from io import StringIO

import category_encoders
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from benchmarks.markdown import figure
from benchmarks.speed.figures import Figure
from benchmarks.speed.trial import Trial
from benchmarks.tables import TARGET, generated
from benchmarks.timing import seconds
from ml4_assets.columns import Columns
from ml4_assets.columns.values import to_levels
from ml4_assets.splits.isolation import INNER_FOLDS, Isolation
from ml4_assets.steps.base import InnerFolds
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.target import Target


def ours(frame: pd.DataFrame, y: pd.Series) -> None:
    columns = Columns({name: to_levels(frame[name].to_numpy()) for name in frame})
    step = TargetEncode(columns=tuple(frame), encoders=("TE",), n_classes=2)
    inner = InnerFolds(Isolation(len(y), strata=y.to_numpy()).inner())
    step.fit_transform(columns, Target(y.to_numpy(dtype=float), 2), inner)


def plain_category_encoders(frame: pd.DataFrame, y: pd.Series) -> None:
    encoded = np.empty(frame.shape)
    for train, valid in KFold(INNER_FOLDS, shuffle=True, random_state=0).split(frame):
        encoder = category_encoders.TargetEncoder().fit(frame.iloc[train], y.iloc[train])
        encoded[valid] = encoder.transform(frame.iloc[valid])
    category_encoders.TargetEncoder().fit(frame, y)


def scikit_learn(frame: pd.DataFrame, y: pd.Series) -> None:
    TargetEncoder(cv=INNER_FOLDS).fit_transform(frame, y)


PEERS = {"category_encoders": (plain_category_encoders, 10), "scikit-learn": (scikit_learn, 2)}


def strings(n_rows: int) -> tuple[pd.DataFrame, pd.Series]:
    """Read them from CSV, since speed depends on how many cells share one Python object."""
    text = generated(n_rows).select_dtypes(exclude="number").to_csv(index=False)
    frame = pd.read_csv(StringIO(text))
    return frame, frame.pop(TARGET).astype(int)


def measure(trial: Trial) -> Iterator[Figure]:
    systems = [ours, *(system for system, _ in PEERS.values())]
    for n_rows in map(trial.sized, (200_000, 2_000_000)):
        frame, y = strings(n_rows)
        for system in systems:
            system(frame[:200], y[:200])  # pays for imports
        spent, *others = trial.least(
            *(partial(seconds, system, frame, y) for system in systems), patience=45
        )
        for (peer, (_, wanted)), theirs in zip(PEERS.items(), others, strict=True):
            times = f"{figure(spent)} s", f"{peer}: {figure(theirs)} s"
            name = f"Out-of-fold `TE`, {n_rows:,} rows"
            yield Figure.speed_up(name, *times, theirs / spent, wanted)
