"""Fitting on related tables, as a user does it."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.evaluation.drift import drift
from ml4_assets.evaluation.related import future_blindness, table_contract
from ml4_assets.operations.scoring.reasons import top_reasons
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.related.question import posed
from ml4_assets.steps.related.database import Database
from ml4_assets.steps.related.lookups import lookups_of
from ml4_assets.steps.timeline import Timeline
from tests.shops import TABLES, asking, shop

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


@pytest.fixture(scope="module")
def tables():
    return shop()


@pytest.fixture(scope="module")
def rows(tables):
    return ml4.question_rows(tables, asking()).dropna()


@pytest.fixture(scope="module")
def model(tables):
    return ml4.fit(None, asking(), tables=tables)


def plain(**tables):
    """The question's settings, spelled out, with some tables' replaced."""
    return posed(asking(tables={**TABLES, **tables})).updated(
        question=dict.fromkeys(("for_each", "predict", "over"))
    )


def test_the_events_tell_what_the_rows_alone_cannot(model):
    assert model.measures["holdout"]["rmse"] < 0.85 * model.measures["baseline"]["rmse"]
    assert model.input_names == ["customer_id", "date"]
    main = " ".join(list(model.measures["importance"])[:8])
    assert "sales.amount)" in main
    assert "sales where product_id.department = " in main
    assert "as known strictly before 'date'" in model.recipe.explain()
    assert ml4.FeatureRecipe.from_json(model.recipe.to_json()) == model.recipe


def test_a_saved_model_holds_no_events_and_asks_for_the_tables(model, tables, rows, tmp_path):
    model.save(tmp_path / "m.ml4")
    with zipfile.ZipFile(tmp_path / "m.ml4") as archive:
        assert not [
            n for n in archive.namelist() if n.endswith(".bin") and b"<M8" in archive.read(n)
        ]
    loaded = ml4.load(tmp_path / "m.ml4")
    with pytest.raises(ml4.InputError, match=r"reads the table .* model\.with_tables"):
        loaded.predict(rows)
    needed = {name: tables[name][columns] for name, columns in loaded.tables_needed.items()}
    pd.testing.assert_series_equal(loaded.with_tables(needed).predict(rows), model.predict(rows))
    with pytest.raises(ml4.InputError, match="table 'sales': The table has no column 'amount'"):
        loaded.with_tables({**tables, "sales": tables["sales"].drop(columns="amount")})
    with pytest.raises(ml4.InputError, match="'sales' is needed"):
        loaded.with_tables({name: tables[name] for name in ("customers", "products")})


def test_one_row_on_any_thread_is_that_row_in_a_batch(model, tables, rows):
    model, rows = model.with_tables(tables), rows[::10]
    with ThreadPoolExecutor(4) as pool:
        alone = [one["prediction"] for one in pool.map(model.predict_one, rows.to_dict("records"))]
    assert alone == pytest.approx(list(model.predict(rows)), rel=1e-6)


def test_reasons_name_the_features_and_show_their_values(model, rows):
    reasons = model.reasons(rows[-20:], base=True)
    assert list(reasons.sum(axis=1)) == pytest.approx(list(model.predict(rows[-20:])), abs=1e-2)
    first = top_reasons(model, rows[-20:], 1).iloc[0]
    value = model.transform(rows[-20:])[first["reason_1"]].iloc[0]
    assert float(first["reason_1_value"]) == pytest.approx(value, abs=1e-3)


def test_drift_sees_a_change_in_the_events(model, tables, rows):
    assert drift(model, rows[-160:]).passed
    cents = {**tables, "sales": tables["sales"].assign(amount=lambda sales: sales["amount"] * 100)}
    verdict = drift(model.with_tables(cents), rows[-160:])
    assert verdict.failed
    assert "sales.amount" in verdict.columns[0]


def test_future_blindness_blocks_an_engine_that_includes_the_cutoff(tables, monkeypatch):
    before = Timeline.before
    monkeypatch.setattr(Timeline, "before", lambda self, who, when: before(self, who, when + 1))
    with pytest.raises(ml4.CheckFailedError, match=r"future_blindness failed\. .*sales"):
        ml4.fit(None, asking(), tables=tables)


def test_future_blindness_fails_a_step_that_reads_events_before_they_are_known(model, tables, rows):
    lookups, data = lookups_of(model.recipe), labelled(rows, model.config)
    assert future_blindness(data, lookups, Database(tables), model.config).passed
    hasty = [replace(step, table=replace(step.table, known_after=-7 * 86_400)) for step in lookups]
    assert future_blindness(data, hasty, Database(tables), model.config).failed


def test_look_backs_work_beside_related_tables(tables, rows):
    temporal = {"enabled": True, "entity_columns": ["customer_id"], "add_target_lags": True}
    model = ml4.fit(rows[:-80], plain().updated(temporal=temporal), tables=tables)
    features = model.with_history(rows[:-80]).transform(rows[-80:])
    assert features["customer_id_TARGET_LAG_1"].notna().any()
    assert any("(sales" in name for name in features)


def test_a_parent_that_holds_the_label_is_a_leak(tables, rows):
    customers = tables["customers"].assign(left=np.random.default_rng(0).random(80) < 0.5)
    rows = rows.assign(outcome=customers["left"][rows["customer_id"]].to_numpy())
    rows = rows.groupby("customer_id").sample(1, random_state=0)
    cfg = plain().updated(data={"problem_type": "binary"})
    with pytest.raises(ml4.CheckFailedError, match=r"target_leak failed\. 'customers\.left'"):
        ml4.fit(rows, cfg, tables={**tables, "customers": customers})


def test_orphans_and_events_with_no_time_are_counted(tables):
    sales = tables["sales"].copy()
    sales.loc[:6, "customer_id"], sales.loc[:2, "sold_at"] = 999, pd.NaT
    verdict = table_contract("sales", Database({**tables, "sales": sales}), plain())
    assert (verdict.passed, verdict.warning) == (True, True)
    assert "3 rows have no time" in verdict.message
    assert "7 rows are orphans" in verdict.message
    assert not table_contract("sales", Database(tables), plain()).warning


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("customers", lambda t: pd.concat([t, t[:1]]), "'customer_id' .* repeats: '0'"),
        ("sales", lambda t: t.assign(product_id="x"), "No value of 'product_id'"),
        ("sales", lambda t: t.assign(sold_at=t["sold_at"].dt.tz_localize("UTC")), "a time zone"),
        ("sales", lambda t: t.assign(sold_at=t["sold_at"].dt.dayofyear), "plain numbers"),
        ("sales", lambda t: t.assign(sold_at="soon"), "neither dates nor numbers"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(tables, rows, table, change, message):
    with pytest.raises(ml4.InputError, match=message):
        ml4.fit(rows, plain(), tables={**tables, table: change(tables[table])})


def test_rows_and_events_must_both_have_times_unless_the_events_are_static(tables, rows):
    timeless = {"links": TABLES["sales"]["links"]}
    with pytest.raises(ml4.InputError, match=r"'sales' has no time.*static: true"):
        ml4.fit(
            rows, plain().updated(related={"tables": {**TABLES, "sales": timeless}}), tables=tables
        )
    with pytest.raises(ml4.InputError, match="has times and the rows have none"):
        ml4.fit(rows, plain().updated(split={"time_column": None, "label_delay": 0}), tables=tables)
    static = plain().updated(related={"tables": {**TABLES, "sales": {**timeless, "static": True}}})
    assert table_contract("sales", Database(tables), static).passed
