"""Stock AutoGluon bags, fitted once and kept, since only their scoring is timed."""

import hashlib
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

from benchmarks.peers import fit_bag
from benchmarks.tasks import Task

CACHE = Path(__file__).parents[1] / "cache" / "bags"
TEXT_ROWS = 1_000
"""Stock takes very long to learn from free text. Fewer rows give it fewer n-grams to score."""


def bag_folder(task: Task, train: pd.DataFrame) -> Path:
    """Return where the bag for these very rows is."""
    train = train.head(TEXT_ROWS) if task.text else train
    facts = task.target, task.problem, list(train.dtypes.items()), version("autogluon.tabular")
    key = hashlib.sha256(repr(facts).encode() + train.to_csv(index=False).encode()).hexdigest()
    folder = CACHE / f"{task.name}-{key[:12]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        # Fitted aside, so that a run that is stopped leaves no half of a bag.
        with tempfile.TemporaryDirectory(dir=CACHE) as aside:
            fitted = fit_bag(task, train, f"{aside}/bag", hyperparameters={"GBM": {}})
            fitted.save_space()
            Path(fitted.path).rename(folder)
    return folder


def persisted(folder: Path) -> Callable[[pd.DataFrame], object]:
    """Return what scores with a bag whose members are held in memory."""
    bag = TabularPredictor.load(str(folder), verbosity=0)
    bag.persist(max_memory=None)
    return bag.predict if bag.problem_type == "regression" else bag.predict_proba
