"""Each check passes on sound input, and fails on its planted fault."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.evaluation import checks
from ml4_assets.pipeline import work
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.planner import plan_rows
from ml4_assets.planning.roles import resolve
from ml4_assets.splits import Isolation
from ml4_assets.steps.basic.clean import Clean
from tests.faults import LabelReader, SeldomSelfEncoding, SelfEncoding, plant
from tests.tables import dated, grouped, orders, quick


def rows(frame, **sections):
    cfg = resolve(frame, quick(**sections))
    return labelled(frame, cfg), cfg


def fails(check, match, frame, **sections):
    with pytest.raises(ml4.CheckFailedError, match=f"{check} failed.*{match}"):
        ml4.fit(frame, quick(**sections))


def test_schema_contract_tolerates_ordinary_change():
    frame = orders()
    cfg = resolve(frame, quick())
    later = frame.drop(columns="y").assign(price=None, store_id=frame["store_id"] * 1.0, new=1)
    assert checks.schema_contract(later, cfg).passed
    stray = frame.assign(price=frame["price"].astype(object).mask(frame.index == 4, "ask"))
    verdict = checks.schema_contract(stray, cfg)
    assert (verdict.passed, verdict.warning, verdict.columns) == (True, True, ("price",))
    assert not checks.schema_contract(stray, cfg.updated(checks={"max_unreadable_share": 0})).passed


@pytest.mark.parametrize("spelled", [lambda cells: cells, lambda cells: cells.astype(str)])
def test_schema_contract_warns_of_infinities_and_of_integers_that_are_rounded(spelled):
    frame = orders()
    cfg = resolve(frame, quick())
    for cells, warning in [
        (frame["price"].mask(frame.index < 3, -np.inf), "'price' is infinite in 3 cells"),
        (pd.Series(frame.index + 2**53), "'price' holds integers past 2^53"),
    ]:
        verdict = checks.schema_contract(frame.assign(price=spelled(cells)), cfg)
        assert (verdict.passed, verdict.warning, verdict.columns) == (True, True, ("price",))
        assert warning in verdict.message
    assert not checks.schema_contract(frame.assign(price=frame["price"] * 1e20), cfg).warning


def test_schema_contract_fails_on_a_vanished_or_changed_column():
    frame = orders()
    cfg = resolve(frame, quick())
    for broken in (frame.drop(columns="price"), frame.assign(price=frame["city"])):
        verdict = checks.schema_contract(broken, cfg)
        assert (verdict.passed, verdict.columns) == (False, ("price",))


@pytest.mark.parametrize(
    ("problem", "copy"),
    [
        ("binary", lambda y: y.map({"yes": "refunded", "no": "kept"})),
        ("binary", lambda y: (y == "yes") * (1 + np.random.default_rng(0).random(len(y)))),
        ("binary", lambda y: pd.Series(np.arange(len(y)) / 7).where(y == "yes")),
        ("multiclass", lambda y: y.map({1: 30.5, 2: 10.5, 3: 20.5})),
        ("regression", lambda y: np.exp(-y)),
    ],
)
def test_target_leak_fails_on_a_copy_of_the_target(problem, copy):
    frame = orders(problem=problem)
    frame["later"] = copy(frame["y"])
    fails("target_leak", "'later'.*drop_columns", frame)
    assert checks.target_leak(*rows(frame, checks={"allow_leaks": ["later"]})).passed


def test_target_leak_only_warns_of_a_pure_level_and_cannot_tell_on_few_rows():
    frame = orders(2_000)
    frame["deposit"] = np.where((frame["y"] == "yes") & (frame.index % 3 == 0), "kept", "none")
    verdict = checks.target_leak(*rows(frame))
    assert (verdict.passed, verdict.warning, verdict.columns) == (True, True, ("deposit",))
    assert checks.target_leak(*rows(frame.assign(copy=frame["y"]).head(30))).passed is None


def test_a_copy_of_the_group_key_carries_nothing_of_the_groups_label():
    frame = grouped(orders(2_000), 200)
    frame = frame.assign(y=np.random.default_rng(1).integers(2, size=200)[frame["user"]])
    frame["copy"] = "u" + frame["user"].astype(str)
    model = ml4.fit(frame[["y", "user", "copy"]], quick(split={"group_column": "user"}))
    assert model.measures["holdout"]["roc_auc"] == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("method", ["carve", "bag", "inner"])
@pytest.mark.parametrize(("key", "column"), [("group_column", "user"), ("time_column", "day")])
def test_split_isolation_fails_when_a_split_ignores_its_key(monkeypatch, method, key, column):
    real = getattr(Isolation, method)
    monkeypatch.setattr(
        Isolation, method, lambda self, *given: real(Isolation(self.n_rows), *given)
    )
    fails("split_isolation", repr(column), dated(grouped(orders())), split={key: column})


def test_locus_legality_fails_when_stored_json_disagrees_with_the_registry():
    document = json.loads(plan_rows(*rows(orders())).to_json())
    assert checks.locus_legality(json.dumps(document)).passed
    document["steps"][1] |= {"leakage": "uf", "locus": "global"}
    verdict = checks.locus_legality(json.dumps(document))
    assert not verdict.passed
    assert "target_encode" in verdict.message


def test_label_blindness_fails_on_a_self_encoding_step(monkeypatch):
    plant(monkeypatch, SelfEncoding(columns=("city",), suffix="_SELF", n_classes=2))
    fails("label_blindness", "city_TE_SELF.*self_encoding", orders())


@pytest.mark.parametrize("split", [{}, {"group_column": "user"}, {"time_column": "day"}])
def test_label_blindness_fails_on_a_leak_into_one_row_in_fifty(monkeypatch, split):
    plant(monkeypatch, SeldomSelfEncoding(columns=("city",), suffix="_SELF", n_classes=2))
    fails("label_blindness", "city_TE_SELF", dated(grouped(orders())), split=split)


@pytest.mark.parametrize(
    "step", [LabelReader(target="y"), SelfEncoding(columns=("city",), suffix="_SELF")]
)
def test_label_blindness_sees_a_leak_of_a_target_far_from_zero(monkeypatch, step):
    plant(monkeypatch, step)
    data, cfg = rows(orders().assign(y=lambda frame: 1.7e9 + frame["price"]))
    assert checks.label_blindness(data, plan_rows(data, cfg), cfg).failed


def test_label_blindness_fails_on_a_global_step_that_reads_labels(monkeypatch):
    plant(monkeypatch, LabelReader(target="y"))
    fails("label_blindness", "GLOBAL.*'peek'", orders())


@pytest.mark.parametrize("split", [{"group_column": "user"}, {"time_column": "day"}])
def test_label_blindness_fails_when_a_row_sees_its_group_or_its_future(monkeypatch, split):
    data, cfg = rows(dated(grouped(orders(), 10)), split=split)
    recipe = plan_rows(data, cfg)
    assert checks.label_blindness(data, recipe, cfg).passed
    monkeypatch.setattr(Isolation, "inner", lambda self: Isolation(self.n_rows).bag(4))
    assert not checks.label_blindness(data, recipe, cfg).passed


def test_replay_fails_on_a_swapped_predictor(monkeypatch):
    other = ml4.fit(orders(seed=1), quick())
    monkeypatch.setattr(work, "unpack", lambda files: other)
    fails("replay", "other values", orders())


def test_replay_fails_on_swapped_trees():
    data, cfg = rows(orders())
    model, other = ml4.fit(orders(), cfg), ml4.fit(orders(seed=1), cfg)
    swapped = replace(model, members=other.members)
    assert "other predictions" in checks.replay(model, swapped, data).message


def test_replay_fails_when_a_row_depends_on_its_batch(monkeypatch):
    data, cfg = rows(orders())
    model, real = ml4.fit(orders(), cfg), Clean.transform

    def centred(self, columns):
        typed = real(self, columns)
        return typed | {"price": typed["price"] - typed["price"].mean() + 10}

    monkeypatch.setattr(Clean, "transform", centred)
    assert "alone" in checks.replay(model, model, data).message


def test_beats_baseline_warns_when_the_future_is_unlike_the_past():
    frame = dated(orders(problem="regression"))
    frame.loc[frame["day"] > "2024-04-06", "y"] *= -1
    with pytest.warns(ml4.Ml4Warning, match="beats_baseline"):
        ml4.fit(frame, quick(split={"time_column": "day"}))


def test_an_overflowing_product_is_missing_and_reported_and_no_family_fails():
    frame = orders(problem="regression").assign(noise=lambda f: f["noise"].abs() + 1)
    frame["y"] *= frame["noise"]
    frame.loc[:30, ["price", "noise"]] = 1e30
    mining = {"add_tree_guided_interactions": True, "tgi_importance_prune": False}
    small = {"CAT": [{"iterations": 5}], "XGB": [{"n_estimators": 5}], "RF": [{"n_estimators": 3}]}
    training = {"models": ["GBM", "CAT", "XGB", "RF", "LR", "KNN"], "hyperparameters": small}
    with pytest.warns(ml4.Ml4Warning, match="no_degradation.*fall short.*overflow.*noise_MU_price"):
        model = ml4.fit(frame, quick(stateful_fe=mining, training=training))
    assert model.transform(frame)["noise_MU_price"].isna().sum() == 31
    assert {s.name for s in model.settings.standings} >= set(training["models"])


def test_a_fold_too_short_to_encode_is_not_blamed_on_the_model():
    cfg = quick(split={"time_column": "day", "label_delay": "5d"})
    with pytest.warns(ml4.Ml4Warning, match="no_degradation"):
        model = ml4.fit(dated(orders(), days=31), cfg)
    assert not model.local_chain.degradations()
    verdict = checks.no_degradation(model.measures)
    assert verdict.message.startswith("Only in tuning folds, not in the model itself")
    assert "city_TE" in verdict.columns


def test_prune_cost_warns_of_a_costly_prune_that_was_kept():
    settings = {"fs_min_features": 1, "fs_max_features": 1, "fs_revert_margin": 0.9}
    with pytest.warns(ml4.Ml4Warning, match="prune_cost"):
        model = ml4.fit(orders(2_000), quick(feature_selection=settings))
    assert checks.prune_cost(model.measures, quick(checks={"max_prune_cost": 0.9})).passed


def test_split_duplicates_warns_of_repeated_rows_but_not_of_coincidence():
    def verdict(frame, **sections):
        run = work.Run(resolve(frame, quick(**sections)), frame)
        return checks.split_duplicates(run.data, work.holdout_split(run), run.cfg)

    twice = pd.concat([orders(), orders()])
    assert not verdict(twice).passed
    assert verdict(twice, checks={"max_duplicate_share": 1}).passed
    assert verdict(orders()[["city", "store_id", "y"]]).passed
