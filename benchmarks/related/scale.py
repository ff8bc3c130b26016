"""How the time and memory of related features grow, on generated sales in no order."""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd

import ml4_assets as ml4
from benchmarks.markdown import print_table
from benchmarks.timing import in_own_process, peak_gigabytes, timed
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.related.search import search
from ml4_assets.planning.roles import resolve
from ml4_assets.steps.related.database import Database
from ml4_assets.steps.related.lookups import looked_up

EVENTS_PER_ROW, DATES, PRODUCTS = 50, 10, 1_000
START = np.datetime64("2024-01-01", "us")
CFG = ml4.Ml4Config(
    data={"target_column": "spend"},
    split={"time_column": "date"},
    related={
        "links": {"customer": "customers"},
        "tables": {
            "customers": {"key": "customer"},
            "products": {"key": "product"},
            "sales": {
                "time_column": "at",
                "links": {"customer": "customers", "product": "products"},
            },
        },
    },
    training={"num_cpus": 1},
)


def shop(n_events: int) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    rng, n_customers = np.random.default_rng(0), n_events // EVENTS_PER_ROW // DATES
    wealth, customer = rng.lognormal(size=n_customers), rng.integers(n_customers, size=n_events)
    sales = {
        "customer": customer,
        "product": rng.integers(PRODUCTS, size=n_events),
        "amount": wealth[customer] * rng.exponential(size=n_events),
        "quantity": rng.integers(1, 5, size=n_events),
        "at": START + rng.integers(364 * 86_400, size=n_events).astype("timedelta64[s]"),
    }
    products = {"product": range(PRODUCTS), "aisle": rng.choice(list("abcdef"), PRODUCTS)}
    dates = START + np.arange(1, DATES + 1) * np.timedelta64(35, "D")
    rows = pd.DataFrame(
        {"customer": np.tile(np.arange(n_customers), DATES), "date": dates.repeat(n_customers)}
    )
    return rows.assign(spend=wealth[rows["customer"]] * rng.gamma(5, size=len(rows))), {
        "customers": pd.DataFrame({"customer": range(n_customers)}),
        "products": pd.DataFrame(products),
        "sales": pd.DataFrame(sales, copy=False),
    }


def measure(n_events: int) -> tuple:
    warnings.simplefilter("ignore", ml4.Ml4Warning)
    rows, tables = shop(n_events)
    cfg, database = resolve(rows, CFG), Database(tables)
    data = labelled(rows, cfg)
    searching, lookups = timed(search, data, cfg, database)
    computing, columns = timed(partial(looked_up, lookups, data.columns, database))
    width = len(columns) - len(data.columns)
    return n_events, len(rows), width, searching, computing, peak_gigabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[5_000_000, 50_000_000])
    titles = ("Events", "Rows", "Features", "Index and search, s", "All rows, s", "Peak, GB")
    print_table(titles, (in_own_process(measure, n) for n in parser.parse_args().events))


if __name__ == "__main__":
    main()
