import numpy as np
import pandas as pd
import pytest

from ml4_assets import InputError, Ml4Config, RecipePlanner
from ml4_assets.planning.roles import resolve

N = 2_000
RNG = np.random.default_rng(0)
CODES = RNG.choice(RNG.permutation(np.arange(100, 999))[:60], N, p=RNG.dirichlet([0.3] * 60))
WORDS = ["late", "parcel", "arrived", "broken", "great", "price", "would", "buy", "again", "slow"]


def data_of(columns, y=None, **data):
    frame = pd.DataFrame({"y": np.arange(N) % 2 if y is None else y, **columns})
    return resolve(frame, Ml4Config(data={"target_column": "y", **data})).data


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("weight", RNG.normal(size=N), "num_features"),
        ("age", RNG.poisson(40, N), "num_features"),
        (
            "area",
            np.where(RNG.random(N) < 0.6, RNG.poisson(15, N) * 100, RNG.poisson(1500, N)),
            "num_features",
        ),
        ("amount", RNG.normal(size=N).round(2).astype(str), "num_features"),
        ("city", RNG.choice(["Oslo", "Lima"], N), "cat_features"),
        ("route_distance", CODES, "num_features"),
        ("manager", CODES, "cat_features"),
        ("storeId", RNG.integers(9, size=N), "cat_features"),
        ("when", pd.date_range("2020-01-01", periods=N), "date_columns"),
        ("when", pd.date_range("2020-01-01", periods=N).strftime("%d/%m/%Y"), "date_columns"),
        ("note", [" ".join(RNG.choice(WORDS, 15)) for _ in range(N)], "text_domain"),
        ("order_id", np.arange(N), "drop_columns"),
        ("reference", [f"ord-{i:x}7" for i in range(N)], "drop_columns"),
    ],
)
def test_a_role_is_inferred(name, values, role):
    assert getattr(data_of({name: values}), role) == [name]


def test_a_declared_role_stands():
    data = data_of(
        {"order_id": np.arange(N), "manager": CODES}, num_features=["manager", "order_id"]
    )
    assert data.cat_features == data.drop_columns == []


@pytest.mark.parametrize(
    ("labels", "problem"),
    [
        (RNG.choice(["Yes", "yes ", "no", None], N), "binary"),
        (RNG.choice([0.0, 1.0, np.nan], N), "binary"),
        (RNG.choice(["0", "1", "0.0", "1.0"], N), "binary"),
        (RNG.choice(["None", "Minor", "Major"], N), "multiclass"),
        (RNG.integers(1, 6, N), "multiclass"),
        (RNG.integers(100, size=N), "regression"),
        (RNG.choice([0.5, 1.5, 2.5], N), "regression"),
    ],
)
def test_the_problem_type_is_inferred(labels, problem):
    assert data_of({"x": RNG.normal(size=N)}, labels).problem_type == problem


def test_a_misspelt_drop_is_an_error():
    with pytest.raises(InputError, match=r"no column 'refund'.*'refunded'"):
        data_of({"refunded": CODES}, drop_columns=["refund"])


@pytest.mark.parametrize("declared", [{"key1": "k"}, {"cat_features": ["k"]}])
@pytest.mark.parametrize(
    ("number", "role"),
    [("4111111111111111", "creditcard_domain"), ("DE89370400440532013000", "iban_domain")],
)
def test_account_numbers_are_recognised_whatever_they_were_declared(declared, number, role):
    assert getattr(data_of({"k": number}, **declared), role) == ["k"]


def test_an_encoding_may_name_a_parsed_category_but_not_a_misspelt_one():
    hosts = np.resize(["example.com", "example.org", "example.net"], 90)
    X = pd.DataFrame({"email": [f"user{i}@{host}" for i, host in enumerate(hosts)]})

    def plan(name):
        cfg = Ml4Config(encoding={"overrides": {name: "hash"}})
        return RecipePlanner().plan(X, hosts == "example.org", cfg)

    assert "email_DOMAIN_HASH_0" in plan("email_DOMAIN").features("GBM")
    for typo in ("email_DOMIAN", "emial_DOMAIN"):
        with pytest.raises(InputError, match=typo):
            plan(typo)


def test_the_last_word_of_a_name_says_whether_whole_numbers_are_a_quantity():
    sizes, labels = np.arange(N) % 30, np.arange(N) % 2
    data = data_of({"class_size": sizes, "size_class": sizes, "key_count": np.arange(N)}, labels)
    assert (data.num_features, data.cat_features) == (["class_size", "key_count"], ["size_class"])


def test_a_measured_index_is_a_quantity_and_one_that_counts_rows_is_dropped():
    rng = np.random.default_rng(0)
    scattered, counted = rng.choice(100 * N, N, replace=False), rng.permutation(N)
    columns = {"price_index": scattered, "order_index": counted, "index": scattered}
    data = data_of(columns | {"order_id": scattered}, np.arange(N) % 2)
    assert data.num_features == ["price_index"]
    assert data.drop_columns == ["index", "order_id", "order_index"]
