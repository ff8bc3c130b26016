"""A shop's own Dagster project, which learns from its orders which open ones will come back.

DAGSTER_HOME=$PWD dagster dev -f definitions.py
"""

import dagster as dg
import numpy as np
import pandas as pd

import ml4_assets as ml4


def made_up_orders(first: int, count: int) -> pd.DataFrame:
    rng = np.random.default_rng(first)
    price, discount = rng.gamma(4, 15, count).round(2), rng.choice([0, 0.1, 0.4], count)
    aisle = rng.choice(["shoes", "books", "garden"], count)
    risk = price / 30 + 2 * (aisle == "shoes") - 3 * discount + rng.logistic(size=count)
    return pd.DataFrame(
        {
            "order_id": range(first, first + count),
            "price": price,
            "discount": discount,
            "aisle": aisle,
            "returned": risk > 3,
        }
    )


class Export(dg.Config):
    count: int = 1_000


@dg.asset(key_prefix="shop", group_name="shop")
def orders(config: Export) -> pd.DataFrame:
    """Orders whose return period has passed."""
    return made_up_orders(1, config.count)


@dg.asset(key_prefix="shop", group_name="shop")
def open_orders() -> pd.DataFrame:
    """Orders that have not been sent yet."""
    return made_up_orders(1_000_000, 200).drop(columns="returned")


@dg.asset(
    key_prefix="shop", group_name="shop", ins={"scores": dg.AssetIn(["returns", "predictions"])}
)
def offers(scores: pd.DataFrame) -> dg.Output[pd.DataFrame]:
    """The 20 open orders most likely to come back, which get an offer of advice."""
    chosen = scores.nlargest(20, "proba_True")[["order_id", "proba_True"]]
    return dg.Output(chosen, metadata={"dagster/row_count": len(chosen)})


returns = ml4.Ml4Config(
    source={"asset": "shop/orders"},
    score={"asset": "shop/open_orders"},
    data={"target_column": "returned", "id_column": "order_id"},
)

defs = dg.Definitions.merge(
    dg.Definitions(
        assets=[orders, open_orders, offers],
        resources={"io_manager": dg.FilesystemIOManager(base_dir="warehouse")},
        executor=dg.in_process_executor,
    ),
    ml4.experiment_definitions("returns", returns, home="ml4_home"),
)
