import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.planning.related.question import active_entities, posed
from tests.shops import TABLES, asking, shop

FORTNIGHT = pd.Timedelta(days=14)


@pytest.fixture(scope="module")
def tables():
    tables = shop(n_customers=12, n_days=90)
    # Some sales fall on the very ends of the windows.
    tables["sales"].loc[::2, "sold_at"] = tables["sales"]["sold_at"].dt.floor("D")
    return tables


@pytest.mark.parametrize(
    ("predict", "outcome"),
    [
        ("count(sales) = 0", lambda amounts: len(amounts) == 0),
        ("SUM( sales.amount )", pd.Series.sum),
        ("mean(sales.amount)", pd.Series.mean),
        ("min(sales.amount)", pd.Series.min),
        ("max(sales.amount) >= 12.5", lambda a: a.max() >= 12.5 if len(a) else np.nan),
    ],
)
def test_rows_are_the_active_entities_with_what_happened_next(tables, predict, outcome):
    rows = ml4.question_rows(tables, asking(predict, every="7d", active_within="10d"))
    sales, expected = tables["sales"], []
    times = sales["sold_at"]
    for date in pd.date_range("2023-01-09", times.max(), freq="7D"):
        recent = sales[times.between(date - pd.Timedelta(days=10), date, inclusive="left")]
        coming = sales[times.between(date, date + FORTNIGHT, inclusive="left")]
        for customer in sorted(set(recent["customer_id"])):
            value = outcome(coming.loc[coming["customer_id"] == customer, "amount"])
            expected.append((customer, date, value if date + FORTNIGHT <= times.max() else np.nan))
    expected = pd.DataFrame(expected, columns=["customer_id", "date", "outcome"])
    assert expected["outcome"].isna().any()
    pd.testing.assert_frame_equal(rows, expected.astype({"outcome": float}), check_dtype=False)


def test_rows_stay_as_they_were_when_events_arrive(tables):
    sales = tables["sales"]
    early = {**tables, "sales": sales[sales["sold_at"] < "2023-03-01"]}
    before, after = (ml4.question_rows(t, asking()) for t in (early, tables))
    pd.testing.assert_frame_equal(before.dropna(), after[: len(before.dropna())])


def test_the_active_entities_are_asked_of_just_after_the_newest_event(tables):
    rows, times = active_entities(tables, asking(active_within="5d")), tables["sales"]["sold_at"]
    date = times.max() + pd.Timedelta(seconds=1)
    recent = tables["sales"].loc[times >= date - pd.Timedelta(days=5), "customer_id"]
    assert 0 < len(rows) < 12
    assert rows.to_dict("list") == {"customer_id": sorted(set(recent)), "date": [date] * len(rows)}


def test_a_question_sets_the_target_the_time_the_links_and_the_delay():
    late = {**TABLES, "sales": {**TABLES["sales"], "known_after": "1d"}}
    cfg = posed(asking("count(sales) > 2", late))
    assert (cfg.target, cfg.data.problem_type) == ("outcome", "binary")
    assert (cfg.split.time_column, cfg.split.label_delay.days) == ("date", 15)
    assert cfg.related.links == {"customer_id": "customers"}
    assert posed(cfg) == cfg


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"predict": "count(sales) or True"}, "write count"),
        ({"predict": "count(refunds)"}, "has 'refunds'"),
        ({"predict": "sum(sales)"}, r"sum\(TABLE.COLUMN\)"),
        ({"predict": "sum(sales.price)"}, "no column 'price'"),
        ({"predict": "sum(sales.product_id)"}, "does not hold numbers"),
        ({"predict": "count(products)"}, "No link leads"),
        ({"for_each": "sales"}, "tables with a key"),
        ({"over": None}, "Set all three"),
        ({"every": "0d"}, "longer than 0"),
        ({"every": "1s"}, "Lengthen question.every"),
    ],
)
def test_a_bad_question_is_refused(tables, question, message):
    with pytest.raises(ml4.InputError, match=message):
        ml4.question_rows(tables, asking(**question))


def test_of_two_links_to_the_entity_one_must_be_named(tables):
    sales = {**TABLES["sales"], "links": {"customer_id": "customers", "payer": "customers"}}
    tables, settings = (
        {**tables, "sales": tables["sales"].assign(payer=3)},
        {**TABLES, "sales": sales},
    )
    with pytest.raises(ml4.InputError, match=r"question\.link"):
        ml4.question_rows(tables, asking(tables=settings))
    rows = ml4.question_rows(tables, asking(tables=settings, link="payer"))
    assert set(rows.loc[rows["outcome"] > 0, "customer_id"]) == {3}
