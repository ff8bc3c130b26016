import numpy as np
import pandas as pd

from ml4_assets.config.related import RelatedTable
from ml4_assets.planning.related.proposal import propose
from tests.shops import TABLES, shop


def settings(proposal):
    return {name: t.model_dump(exclude_defaults=True) for name, t in proposal.tables.items()}


def test_keys_links_and_times_follow_from_names_and_values():
    proposal = propose(shop())
    assert (settings(proposal), proposal.doubts) == (TABLES, [])


def test_plain_ids_and_dates_as_text_are_found_too():
    tables = shop()
    tables["customers"] = tables["customers"].rename(columns={"customer_id": "id"})
    tables["customers"]["born"] = "1980-02-03"
    tables["sales"] = tables["sales"].rename(columns={"product_id": "item"}).astype(str)
    found = settings(propose(tables))
    assert found["customers"] == {"key": "id"}
    assert found["sales"] == {
        "time_column": "sold_at",
        "links": {"customer_id": "customers", "item": "products"},
    }


def test_what_is_ambiguous_is_said_and_what_is_declared_is_kept():
    tables = shop()
    sales = tables["sales"]
    sales["paid_at"] = sales["sold_at"] + pd.Timedelta(days=3)
    sales["till_id"] = np.arange(len(sales)) % 3
    tables["tags"] = pd.DataFrame({"customer_id": [1, 1, 2], "tag": list("aba")})
    proposal = propose(tables)
    assert settings(proposal) == TABLES
    till, dates, tags = proposal.doubts
    assert "'till_id' of 'sales' could point to 'customers'" in till
    assert "'paid_at', 'sold_at'" in dates
    assert "'tags' points to 'customers' and has no time" in tags

    declared = {"sales": RelatedTable(time_column="paid_at"), "tags": RelatedTable(static=True)}
    found = settings(propose(tables, declared))
    assert found["sales"]["time_column"] == "paid_at"
    assert found["tags"] == {"static": True, "links": {"customer_id": "customers"}}
