"""Every feature through Python, the command line and Dagster, on a small shop and a large one.

A model learns from so many orders, and scores `SCORED` times as many. Reasons are for 2,000 rows.
"""

import shlex
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import chdir, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dagster as dg
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa

import ml4_assets as ml4
from benchmarks.speed.figures import Figure
from benchmarks.speed.processes import ML4, cost
from benchmarks.speed.shop import shop
from benchmarks.speed.trial import Trial
from benchmarks.timing import seconds

SIZES, SCORED = (1_000, 50_000), 10
QUICK = "--preset real_time --set training.num_cpus=1"
ROLES = "--time placed --set data.id_column=order_id"
COMMANDS = (
    "inspect orders.csv --target returned",
    f"run orders.csv --name shop --target returned --drop margin {ROLES} --set training.num_cpus=1",
    "run shop",
    f"run shop.sqlite --table orders --name margins --target margin --drop returned "
    f"{ROLES} {QUICK}",
    f"run orders.csv --name rival --target returned --drop margin {ROLES} {QUICK}",
    f"run orders.csv --name months --target returned --drop margin {ROLES} {QUICK} "
    "--partition quarterly",
    f"run shop.duckdb --name lapse --for-each customers --predict count(orders)=0 --over 28d "
    f"{QUICK}",
    "predict shop new.csv -o scores.csv --no-record",
    "predict shop new.csv -o scores.parquet",
    "predict shop few.csv -o scores.csv --reasons 3 --no-record",
    "predict margins new.csv -o scores.csv --uncertainty --quantiles 0.1,0.5,0.9 --no-record",
    "predict shop shop.sqlite --table new --into scores --no-record",
    "predict shop shop.duckdb --table new --into scores --no-record",
    "promote lapse all",
    "predict lapse -o scores.csv",
    "evaluate shop",
    "evaluate shop new.csv --by channel",
    "compare shop rival --by channel",
    "compare shop rival --on new.csv",
    "explain shop",
    "report shop -o report.html",
    "report months -o report.html",
    "export shop export",
    "promote months --unpin",
    "prune months --keep 1",
    "sql 'FROM shop.measures'",
)

Times = Iterator[tuple[str, float]]


def _config(target: str, preset: str = "default", **sections: dict) -> ml4.Ml4Config:
    unknown = list({"returned", "margin"} - {target})
    data = {"target_column": target, "id_column": "order_id", "drop_columns": unknown}
    cfg = ml4.Ml4Config.preset(preset, data=data, split={"time_column": "placed"})
    return cfg.updated(training={"num_cpus": 1}).updated(**sections)


def in_python(tables: dict[str, pd.DataFrame], new: pd.DataFrame) -> Times:
    orders, few, models = tables["orders"], new.head(2_000), {}
    events = {"time_column": "placed", "links": {"customer_id": "customers"}}
    question = ml4.Ml4Config.preset(
        "real_time",
        related={"tables": {"customers": {"key": "customer_id"}, "orders": events}},
        question={"for_each": "customers", "predict": "count(orders) = 0", "over": "28d"},
        training={"num_cpus": 1},
    )
    costs = {"false_positive": 1, "false_negative": 20}
    quick, own = _config("returned", "real_time"), [{"step": "benchmarks.speed.shop:Cents"}]
    ml4.fit(orders.head(300), _config("returned"))  # pays for imports
    for name, arguments in {
        "classes": (orders, _config("returned")),
        "a number": (orders, _config("margin")),
        "`real_time`": (orders, quick),
        "`real_time`, Polars": (pl.from_pandas(orders), quick),
        "`real_time`, costs": (orders, quick.updated(training={"costs": costs})),
        "`real_time`, a custom step": (orders, quick.updated(custom={"steps": own})),
    }.items():
        yield (
            f"`fit`: {name}",
            seconds(lambda n, a: models.update({n: ml4.fit(*a)}), name, arguments),
        )
    fit = partial(ml4.fit, None, question, tables=tables)
    yield "`fit`: `real_time`, a question", seconds(lambda: models.update(lapse=fit()))
    model, margins, asked = (
        models["classes"],
        models["a number"],
        ml4.question_rows(tables, question),
    )
    inputs, labels = orders.drop(columns=["returned", "margin"]), orders["returned"]
    plain = ml4.Ml4Config.preset("real_time", training={"num_cpus": 1})
    calls: dict[str, Callable[[], object]] = {
        "`Ml4Classifier.fit`, `real_time`": partial(ml4.Ml4Classifier(plain).fit, inputs, labels),
        "`RecipeTransformer.fit`": partial(ml4.RecipeTransformer().fit, inputs, labels),
        "`score`": partial(model.score, new),
        "`score`, Polars": partial(model.score, pl.from_pandas(new)),
        "`score`, Arrow": partial(model.score, pa.table(new)),
        "`predict_set`": partial(model.predict_set, new),
        "`predict`, a number": partial(margins.predict, new),
        "`predict_interval`": partial(margins.predict_interval, new),
        "`predict_quantiles`, nine": partial(
            margins.predict_quantiles, new, [n / 10 for n in range(1, 10)]
        ),
        "`transform`": partial(model.transform, new),
        "`reasons`": partial(model.reasons, few),
        "`reasons`, a number": partial(margins.reasons, few),
        "`reasons`, one row": partial(model.reasons, few.head(1)),
        "`with_decision`": partial(model.with_decision, costs=costs),
        "`effects` and `segments`": lambda: (model.effects(), model.segments()),
        "`question_rows`": partial(ml4.question_rows, tables, question),
        "`with_tables` and `score`": lambda: models["lapse"].with_tables(tables).score(asked),
        "`save`": partial(model.save, "model.ml4"),
        "`load` and one row": lambda: ml4.load("model.ml4").predict_one(few.iloc[0].to_dict()),
        "`read_table`": partial(ml4.read_table, "new.csv"),
    }
    model.score(few)
    for name, call in calls.items():
        yield name, seconds(call)


def in_dagster(tables: dict[str, pd.DataFrame], new: pd.DataFrame) -> Times:
    ours = [_asset("orders", tables["orders"]), _asset("new", new.drop(columns="returned"))]
    cfg = _config("returned", "real_time", source={"asset": "orders"}, score={"asset": "new"})

    def materialize(instance: dg.DagsterInstance) -> None:
        theirs = ml4.experiment_definitions("assets", cfg, home="dagster_home")
        defs = dg.Definitions.merge(dg.Definitions(assets=ours), theirs)
        job = defs.resolve_implicit_global_asset_job_def()
        job.execute_in_process(
            {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}, instance
        )

    with dg.DagsterInstance.local_temp(overrides={"telemetry": {"enabled": False}}) as instance:
        yield "Dagster: all assets, `real_time`", seconds(materialize, instance)
        yield "Dagster: again, with nothing changed", seconds(materialize, instance)


def _asset(name: str, frame: pd.DataFrame) -> dg.AssetsDefinition:
    return dg.asset(name=name)(lambda: frame)


def on_the_command_line(*_: object) -> Times:
    for line in COMMANDS:
        shown = line.replace(f" {ROLES}", "").replace(" --set training.num_cpus=1", "")
        yield f"`ml4 {shown}`", cost(Path("home").absolute(), *ML4, *shlex.split(line)).cpu


WAYS = {"python": in_python, "commands": on_the_command_line, "dagster": in_dagster}


def write_shop(n_orders: int) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Return the tables and the next year's orders, having written them in every form."""
    tables, new = shop(n_orders), shop(SCORED * n_orders, seed=1)["orders"]
    new = new.assign(placed=new["placed"] + pd.Timedelta("366D"), order_id=new.index + n_orders)
    Path("home").mkdir(exist_ok=True)
    with duckdb.connect("shop.duckdb") as duck, closing(sqlite3.connect("shop.sqlite")) as lite:
        for name, frame in {**tables, "new": new, "few": new.head(2_000)}.items():
            frame.to_csv(f"{name}.csv", index=False)
            frame.to_sql(name, lite, index=False)
            if name != "few":
                duck.from_df(frame).create(name)
    return tables, new


def measure(trial: Trial) -> list[Figure]:
    """These have no peer, so they make a table of their own."""
    found: dict[str, list[object]] = {}
    sizes = [trial.sized(size) for size in SIZES]
    for size in sizes:
        with TemporaryDirectory() as folder, chdir(folder):
            data = write_shop(size)
            for way in WAYS.values():
                for name, spent in way(*data):
                    found.setdefault(name, [name]).append(spent)
    titles = ["Feature", *(f"{size:,} orders, s" for size in sizes)]
    trial.appendices.append((titles, list(found.values())))
    return []
