"""Small homes to run commands in."""

import csv
import io
import shutil
from functools import cache

import numpy as np
import pandas as pd
import yaml
from click.testing import CliRunner

from ml4_assets.cli import main
from ml4_assets.operations.experiment import Experiment
from ml4_assets.pipeline.stages import STAGES
from ml4_assets.store.catalogue import UNPARTITIONED

CHEAP = {
    "feature_selection": {"fs_rankers": ["lgbm"], "fs_noise_probe": False},
    "training": {"models": ["LR"], "num_bag_folds": 2, "permutation_importance": False},
}
FRAMES, TRAINING = ("raw_frame", "cleaned_frame"), tuple(stage.name for stage in STAGES)
JANUARY, FEBRUARY, MARCH, APRIL = (f"2024-0{month}-01" for month in range(1, 5))


def orders(month=1, n_rows=200, seed=0):
    rng = np.random.default_rng([month, seed])
    price = rng.normal(size=n_rows).round(3)
    days = pd.to_timedelta(np.sort(rng.integers(0, 28 * 24, n_rows)), unit="h")
    return pd.DataFrame(
        {
            "placed": pd.Timestamp(2024, month, 1) + days,
            "price": price,
            "weight": rng.normal(size=n_rows).round(3),
            "shop": rng.choice(["north", "south", "east"], n_rows),
            "returned": np.where(price + rng.normal(size=n_rows) > 0, "yes", "no"),
        }
    )


def numbered(month, **given):
    frame = orders(month, **given)
    return frame.assign(order=[f"{month}-{n:03}" for n in range(len(frame))])


class Home:
    """A home whose experiment `orders` reads the folder `in`."""

    def __init__(self, path):
        self.path = path

    def ml4(self, *arguments, status=0):
        result = CliRunner().invoke(
            main, [*map(str, arguments), "--home", str(self.path)], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def sql(self, query):
        return [tuple(row) for row in csv.reader(io.StringIO(self.ml4("sql", query).stdout))][1:]

    def save(self, name, frame):
        (self.path / "in").mkdir(parents=True, exist_ok=True)
        frame.to_csv(self.path / "in" / f"{name}.csv", index=False)
        return self.path / "in" / f"{name}.csv"

    def configure(self, name="orders", **sections):
        path = self.path / "experiments" / f"{name}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        start = {**CHEAP, "source": {"path": "in"}, "data": {"target_column": "returned"}}
        document = yaml.safe_load(path.read_text()) if path.exists() else start
        for section, keys in sections.items():
            document[section] = document.get(section, {}) | keys
        path.write_text(yaml.safe_dump(document))

    @property
    def experiment(self):
        return Experiment.load(self.path, "orders")

    def file(self, *place):
        return self.experiment.file(*place)

    def files(self):
        """Tell each published file's version, to see what a command rebuilt."""
        paths = self.path.glob("store/orders/[!.]*/*.duckdb")
        others = ("checks", *UNPARTITIONED)
        return {
            (p.parent.name, p.stem): p.read_bytes() for p in paths if p.parent.name not in others
        }

    def rebuilt_since(self, before):
        return {place for place, content in self.files().items() if before.get(place) != content}


@cache
def _template(folder, monthly):
    home = Home(folder / f"template-{monthly}")
    for month in (1, 2, 3):
        home.save(month, orders(month))
    if monthly:
        operations = {"partition": "monthly", "settle_time": "0s"}
        home.configure(split={"time_column": "placed"}, operations=operations)
    else:
        home.configure()
    home.ml4("run", "orders")
    if monthly:
        home.ml4("backfill", "orders", "--jobs", 1)
    return home.path


def trained(tmp_path_factory, monthly):
    """Copy a home that was trained once for all tests, on January to March."""
    copy = tmp_path_factory.mktemp("home") / "it's a [home]"
    return Home(shutil.copytree(_template(tmp_path_factory.getbasetemp(), monthly), copy))
