"""A generated shop: customers, products, and sales whose past foretells their future."""

import numpy as np
import pandas as pd

import ml4_assets as ml4

START = pd.Timestamp("2023-01-02")
TABLES = {
    "customers": {"key": "customer_id"},
    "products": {"key": "product_id"},
    "sales": {
        "time_column": "sold_at",
        "links": {"customer_id": "customers", "product_id": "products"},
    },
}


def shop(seed=0, n_customers=80, n_days=210):
    """Each customer has a pace of their own, and a taste for the dearer department."""
    rng = np.random.default_rng(seed)
    customer = np.arange(n_customers).repeat(rng.poisson(rng.gamma(1.5, n_days / 6, n_customers)))
    product = rng.integers(5, size=len(customer))
    product += 5 * (rng.random(len(customer)) < rng.random(n_customers)[customer])
    minutes = rng.integers(n_days * 24 * 60, size=len(customer))
    return {
        "customers": pd.DataFrame(
            {"customer_id": range(n_customers), "town": rng.choice(["Ely", "Rye"], n_customers)}
        ),
        "products": pd.DataFrame(
            {"product_id": [f"p{n}" for n in range(10)], "department": ["food"] * 5 + ["wine"] * 5}
        ),
        "sales": pd.DataFrame(
            {
                "customer_id": customer,
                "product_id": [f"p{n}" for n in product],
                "amount": (rng.gamma(4, 1, len(customer)) * np.where(product < 5, 1, 5)).round(2),
                "sold_at": START + pd.to_timedelta(minutes, unit="min"),
            }
        ),
    }


def asking(predict="sum(sales.amount)", tables=TABLES, **question):
    question = {"for_each": "customers", "predict": predict, "over": "14d", **question}
    return ml4.Ml4Config.preset("real_time", related={"tables": tables}, question=question)
