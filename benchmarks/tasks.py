"""A benchmark task: a folder with ``train.parquet``, ``test.parquet`` and ``task.json``."""

import json
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import pandas as pd
from sklearn import metrics
from sklearn.model_selection import train_test_split

METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}
SMALL_ROWS = 2_000
"""One split of a table with fewer training rows than this is too noisy to judge on."""


@dataclass(frozen=True, eq=False)
class Task:
    folder: Path
    target: str
    problem: str
    time_column: str | None = None
    group_column: str | None = None
    entity_columns: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    date_formats: dict[str, str] = field(default_factory=dict)
    domains: dict[str, str] = field(default_factory=dict)
    split: int = 0
    """0 is the split on disk. Any other seeds a random one of the same sizes."""

    @classmethod
    def find(cls, root: Path) -> list["Task"]:
        known = {item.name for item in fields(cls)}
        return [
            cls(
                path.parent, **{k: v for k, v in json.loads(path.read_text()).items() if k in known}
            )
            for path in sorted(root.glob("*/task.json"))
        ]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def key(self) -> str:
        return f"{self.name}.{self.split}"

    @property
    def metric(self) -> str:
        return METRICS[self.problem]

    def read(self, part: str) -> pd.DataFrame:
        if not self.split:
            return pd.read_parquet(self.folder / f"{part}.parquet")
        train, test = (replace(self, split=0).read(name) for name in ("train", "test"))
        rows = pd.concat([train, test], ignore_index=True)
        strata = None if self.problem == "regression" else rows[self.target]
        parts = train_test_split(
            rows, test_size=len(test), random_state=self.split, stratify=strata
        )
        return parts[part == "test"].reset_index(drop=True)

    def splits(self, most: int) -> list["Task"]:
        """Return the task under several splits, if it is small and its rows are independent."""
        fixed = self.time_column or self.group_column or len(self.read("train")) >= SMALL_ROWS
        return [replace(self, split=split) for split in range(1 if fixed else most)]

    def error(self, labels: pd.Series, predicted: pd.DataFrame | pd.Series) -> float:
        """Return 1 - AUC, log loss or RMSE; ``predicted`` has a column per class."""
        if self.problem == "regression":
            return float(metrics.root_mean_squared_error(labels, predicted))
        classes = sorted(predicted.columns)
        if self.problem == "binary":
            return 1 - float(metrics.roc_auc_score(labels == classes[1], predicted[classes[1]]))
        return float(metrics.log_loss(labels, predicted[classes].clip(1e-15), labels=classes))

    def as_error(self, score: float) -> float:
        """Put a system's own figure for ``metric`` on the scale of ``error``."""
        return 1 - score if self.problem == "binary" else abs(score)
