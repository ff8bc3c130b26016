"""A generated shop, on which every feature can be timed, and a step of a user's own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import ml4_assets as ml4
from benchmarks.tables import skewed_codes

_WORDS = np.array(["late", "gift", "fragile", "rush", "repeat", "large", "blue", "call", "door"])


def shop(n_orders: int, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Return a year of `orders`, each `returned` or not and with a `margin`, and `customers`."""
    rng, n_customers = np.random.default_rng(seed), max(n_orders // 25, 20)
    customer = skewed_codes(n_customers, n_orders, rng, skew=2)
    product, minutes = skewed_codes(300, n_orders, rng, skew=3), rng.integers(0, 525_600, n_orders)
    notes = [" ".join(words) for words in rng.choice(_WORDS, (2_000, 4))]
    orders = pd.DataFrame(
        {
            "order_id": np.arange(n_orders),
            "placed": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(minutes), "min"),
            "customer_id": [f"C{code}" for code in customer],
            "product": [f"P{code}" for code in product],
            "channel": rng.choice(["web", "app", "store", None], n_orders),
            "note": rng.choice(np.array(notes, object), n_orders),
            "price": rng.lognormal(3, 1, n_orders).round(2),
            "items": rng.poisson(1, n_orders) + 1,
            "discount": np.where(rng.random(n_orders) < 0.7, np.nan, rng.random(n_orders).round(2)),
            "days_to_ship": rng.gamma(2, 2, n_orders).round(1),
        }
    )
    risk = np.log(orders["price"] / 20) * orders["items"] / 2
    risk += np.sin(product) + np.cos(customer) / 2
    risk += orders["note"].str.contains("late") * orders["days_to_ship"] / 4
    orders["returned"] = risk + rng.logistic(size=n_orders) > 1
    orders["margin"] = rng.gamma(2, np.exp(-risk.clip(-4, 4) / 3) * 5).round(2)
    customers = {
        "customer_id": [f"C{code}" for code in range(n_customers)],
        "age": rng.integers(18, 80, n_customers),
    }
    return {"orders": orders, "customers": pd.DataFrame(customers)}


@dataclass(kw_only=True)
class Cents(ml4.LabelFreeStep):
    leakage = ml4.Leakage.ROW_LOCAL

    def outputs(self) -> list[ml4.Output]:
        return [ml4.Output(name="cents", sources=("price",))]

    def transform(self, columns):
        return {"cents": columns["price"] % 1}
