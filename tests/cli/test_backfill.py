import io
import shutil
import signal
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.operations.building import build_keys, ingestion
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.champion import load_model
from ml4_assets.operations.source import scan
from ml4_assets.pipeline import work
from tests.cli.homes import APRIL, FEBRUARY, FRAMES, JANUARY, MARCH, TRAINING, orders


def backfill(home, *flags, status=0):
    before = home.files()
    result = home.ml4("backfill", "orders", "--jobs", 1, *flags, status=status)
    return home.rebuilt_since(before), result


def champion(home):
    return home.file("champion").require().inputs["model"]


def test_each_month_learns_from_all_rows_so_far_and_is_scored_by_the_month_before(monthly):
    counts = monthly.sql(
        "SELECT partition_key, count(*) FROM orders.holdout_split GROUP BY 1 ORDER BY 1"
    )
    assert counts == [(JANUARY, "200"), (FEBRUARY, "400"), (MARCH, "600")]
    scorers = monthly.sql("SELECT DISTINCT partition_key, model FROM orders.predictions ORDER BY 1")
    assert scorers == [(FEBRUARY, JANUARY), (MARCH, FEBRUARY)]
    expected = load_model(monthly.file("predictor", FEBRUARY)).score(orders(3))["proba_yes"]
    np.testing.assert_allclose(
        monthly.file("predictions", MARCH).load().rows["proba_yes"], expected
    )
    assert champion(monthly) == MARCH


def test_a_backfill_reads_each_file_and_cleans_each_partition_once(monthly, monkeypatch):
    reads, read, cleaned, clean = [], scan.read_source, [], ingestion.clean_frame
    monkeypatch.setattr(
        scan, "read_source", lambda of, part: reads.append(Path(part.name).name) or read(of, part)
    )
    monkeypatch.setattr(
        ingestion, "clean_frame", lambda raw, cfg: cleaned.append(len(raw)) or clean(raw, cfg)
    )
    shutil.rmtree(monthly.experiment.folder)
    backfill(monthly)
    assert (reads, cleaned) == (["1.csv", "2.csv", "3.csv"], [200, 200, 200])
    assert monthly.experiment.stored_keys("predictor") == [JANUARY, FEBRUARY, MARCH]


def test_a_correction_rebuilds_its_month_onward_and_reads_no_other_file(monthly, monkeypatch):
    rebuilt, result = backfill(monthly)
    assert (rebuilt, "up to date" in result.stderr) == (set(), True)
    reads, read = [], scan.read_source
    monkeypatch.setattr(
        scan, "read_source", lambda of, part: reads.append(Path(part.name).name) or read(of, part)
    )
    monthly.save(2, orders(2, seed=1))
    rebuilt, _ = backfill(monthly)
    assert reads == ["2.csv"]
    assert rebuilt == {
        *((asset, FEBRUARY) for asset in FRAMES),
        *((asset, key) for asset in (*TRAINING, "predictions") for key in (FEBRUARY, MARCH)),
        ("champion", "all"),
    }


def test_metadata_names_the_model_that_issued_the_scores(monthly):
    issued = monthly.file("predictions", MARCH).require().facts["model_id"]
    monthly.save(2, orders(2, seed=1))
    backfill(monthly)
    scored = monthly.file("predictions", MARCH).load()
    assert {scored.manifest.facts["model_id"], *scored.rows["model_id"]} == {issued}
    assert issued != monthly.file("predictor", FEBRUARY).require().model_id


def test_a_failed_month_halts_training_but_not_scoring_until_it_is_excluded(monthly):
    monthly.save(3, orders(3).drop(columns="price"))
    monthly.save(4, orders(4))
    rebuilt, result = backfill(monthly, status=1)
    assert f"raw_frame at {MARCH} was not published" in result.stderr
    assert rebuilt == {(asset, APRIL) for asset in ("raw_frame", "cleaned_frame", "predictions")}
    monthly.configure(operations={"exclude_partitions": ["2024-03-15"]})
    backfill(monthly)
    assert monthly.file("predictor", MARCH).require().skipped
    assert monthly.file("holdout_split", APRIL).require().n_rows == 600


def test_a_failed_schema_names_the_file_and_its_own_rows(monthly):
    monthly.save("2_late", orders(2, seed=1).assign(price="ask us"))
    both = pd.concat([orders(1, n_rows=5, seed=1), orders(3, n_rows=5, seed=1)])
    monthly.save("stragglers", both.drop(columns="weight"))
    errors = backfill(monthly, status=1)[1].stderr
    assert "In '2_late.csv': 200 cells of 'price' are not numbers (data rows 1, 2, 3" in errors
    assert "In 'stragglers.csv', counting only its rows in this partition: The column" in errors
    assert "'2.csv'" not in errors


def test_tiny_empty_and_unlabelled_windows_of_one_file_block_nothing(empty):
    timeless = orders(1, n_rows=3).drop(columns="placed")
    placeholder = orders(1, n_rows=2).assign(placed=pd.Timestamp(1900, 1, 1))
    unlabelled = orders(4).drop(columns="returned")
    empty.save(
        "all", pd.concat([orders(1, n_rows=8), timeless, placeholder, orders(3), unlabelled])
    )
    empty.configure(split={"time_column": "placed"}, operations={"partition": "monthly"})
    notes = empty.ml4("run", "orders").stderr
    assert ("3 rows with no time" in notes, "2 rows before" in notes) == (True, True)
    assert empty.experiment.stored_keys("predictor") == [APRIL]
    backfill(empty)
    skipped = [empty.file("predictor", key).require().skipped for key in (JANUARY, FEBRUARY, MARCH)]
    assert ["labelled rows" in skipped[0], "no rows" in skipped[1], skipped[2]] == [
        True,
        True,
        None,
    ]
    assert empty.file("holdout_split", APRIL).require().n_rows == 208
    assert empty.file("predictions", APRIL).require().n_rows == 200


def test_a_leak_that_no_partition_is_large_enough_to_show_is_found_in_all_together(empty):
    frame = pd.concat([orders(month, n_rows=40) for month in (1, 2, 3)])
    empty.save(1, frame.assign(refund=frame["returned"] == "yes"))
    empty.configure(split={"time_column": "placed"}, operations={"partition": "monthly"})
    assert "target_leak failed. 'refund'" in empty.ml4("run", "orders", status=1).stderr


def test_weeks_feed_a_monthly_model_no_row_past_its_end(empty):
    frame = orders(1, n_rows=300)
    frame["placed"] = pd.date_range("2024-01-22", "2024-02-06", periods=300)
    empty.save(1, frame)
    empty.configure(split={"time_column": "placed"}, operations={"partition": "weekly"})
    empty.ml4("run", "orders")
    backfill(empty, "--to", "2024-01")
    assert empty.experiment.stored_keys("raw_frame") == ["2024-01-22", "2024-01-29", "2024-02-05"]
    assert (
        empty.file("holdout_split", JANUARY).require().n_rows == (frame["placed"] < FEBRUARY).sum()
    )
    assert empty.file("predictions", "2024-01-29").require().skipped
    backfill(empty, "--from", "2024-02-05")
    assert empty.file("predictions", "2024-02-05").require().facts["model"] == JANUARY


def test_a_changed_month_warns_of_drift_and_decay_and_is_still_scored(monthly):
    monthly.save(4, orders(4).assign(price=lambda frame: 3 - frame["price"]))
    monthly.ml4("run", "orders")
    manifest = monthly.file("predictions", APRIL).require()
    warned = {finding.name: finding.columns for finding in manifest.findings if not finding.passed}
    assert ("price" in warned["drift"], "performance_decay" in warned) == (True, True)
    assert (manifest.n_rows, manifest.facts["forward.roc_auc"] < 0.5) == (200, True)


def test_maturing_labels_make_a_partitions_predictions_stale_once_a_day(monthly, monkeypatch):
    monthly.configure(split={"label_delay": "30d"})

    def inputs_at(*moment):
        monkeypatch.setattr(build_keys, "now", lambda: datetime(2024, *moment))
        return StoreState(monthly.experiment).inputs("predictions", MARCH)

    assert inputs_at(4, 10, 1) == inputs_at(4, 10, 23) != inputs_at(4, 11, 1)
    assert inputs_at(5, 1) == inputs_at(9, 1)


def test_look_backs_see_the_partitions_since_the_model_was_trained(empty):
    frame = orders(1, n_rows=400)
    frame["placed"] = pd.date_range("2024-01-22", "2024-02-07", periods=400).floor("min")
    frame["returned"] = np.where(frame["price"].shift() + frame["weight"] > 0, "yes", "no")
    empty.save(1, frame)
    temporal = {"enabled": True, "lag_features": ["price"]}
    empty.configure(
        split={"time_column": "placed"}, temporal=temporal, operations={"partition": "weekly"}
    )
    empty.ml4("run", "orders")
    backfill(empty)
    last, since = (frame[frame["placed"] >= day] for day in ("2024-02-05", FEBRUARY))
    expected = (
        load_model(empty.file("predictor", JANUARY)).score(since).loc[last.index, "proba_yes"]
    )
    stored = empty.file("predictions", "2024-02-05").load().rows["proba_yes"]
    np.testing.assert_allclose(stored, expected, rtol=1e-6)
    file, between = empty.save("last", last), empty.save("between", since.drop(last.index))
    for history in (["--history", between], []):  # without it, the store supplies the same rows
        printed = empty.ml4("predict", "orders", file, *history, "--model", JANUARY).stdout
        found = pd.read_csv(io.StringIO(printed))["proba_yes"]
        np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_a_month_that_leaves_the_source_leaves_the_champion(monthly):
    (monthly.path / "in" / "3.csv").unlink()
    backfill(monthly)
    assert champion(monthly) == FEBRUARY
    assert monthly.sql("SELECT count(*) FROM orders.cleaned_frame") == [("400",)]


def test_a_pinned_champion_outlives_rebuilds_until_it_is_unpinned(monthly):
    def scores():
        return monthly.ml4("predict", "orders", monthly.path / "in" / "1.csv").stdout

    newest = scores()
    monthly.ml4("promote", "orders", "2024-03")
    monthly.save(3, orders(3, seed=1))
    assert "chosen by hand" in backfill(monthly)[1].stdout
    assert scores() == newest
    monthly.ml4("promote", "orders", JANUARY)
    assert champion(monthly) == JANUARY
    monthly.ml4("promote", "orders", "--unpin")
    assert (champion(monthly), scores() != newest) == (MARCH, True)
    assert "Stored:" in monthly.ml4("promote", "orders", "2025-01", status=2).stderr


def test_with_manual_promotion_a_better_model_waits(home):
    home.configure(operations={"promotion": "manual"})
    home.save(3, orders(3, seed=1))
    before = home.files()
    assert "an earlier model" in home.ml4("run", "orders").stdout
    assert ("champion", "all") not in home.rebuilt_since(before)
    home.ml4("promote", "orders", "all")
    assert home.file("champion").load().files == home.file("predictor").load().files


def test_a_model_that_loses_to_the_baseline_is_no_champion(empty):
    frame = orders()
    frame.loc[160:, "price"] *= -1
    source = empty.save(1, frame)
    empty.configure(split={"time_column": "placed"})
    assert "beats_baseline" in empty.ml4("run", "orders").stdout
    assert "ml4 promote orders all" in empty.ml4("predict", "orders", source, status=2).stderr


def test_pruning_spares_the_champion_and_a_correction_revives_what_it_needs(monthly):
    monthly.ml4("promote", "orders", JANUARY)
    before = monthly.files()
    monthly.ml4("prune", "orders", "--keep", 1, "--dry-run")
    assert monthly.files() == before
    monthly.ml4("prune", "orders", "--keep", 1)
    assert monthly.rebuilt_since(before) == {
        ("evaluation_model", FEBRUARY),
        ("predictor", FEBRUARY),
    }
    assert not monthly.file("predictor", FEBRUARY).load().files
    assert backfill(monthly)[0] == set()
    monthly.save(3, orders(3, seed=1))
    assert {("predictor", FEBRUARY), ("predictions", MARCH)} <= backfill(monthly)[0]


def test_two_recipes_can_be_compared(monthly):
    difference = monthly.ml4("explain", "orders", "--diff", "2024-01", "2024-03").stdout
    for sign, key in (("-", JANUARY), ("+", MARCH)):
        assert (
            f"{sign}Recipe {monthly.file('recipe', key).require().facts['fingerprint']}"
            in difference
        )


def test_ctrl_c_stops_a_backfill_and_the_next_one_resumes(monthly, monkeypatch):
    monthly.save(2, orders(2, seed=1))
    monkeypatch.setattr(work, "recipe", lambda *_: signal.raise_signal(signal.SIGINT))
    rebuilt, result = backfill(monthly, status=1)
    assert "Aborted" in result.stderr
    assert {key for _, key in rebuilt} == {FEBRUARY}
    monkeypatch.undo()
    resumed, _ = backfill(monthly)
    assert (("predictor", MARCH) in resumed, rebuilt & resumed) == (True, set())


def test_workers_build_what_one_process_does(monthly):
    before = monthly.sql(
        "SELECT DISTINCT asset, partition_key, build_key FROM orders.checks ORDER BY ALL"
    )
    for path in monthly.path.glob("store/orders/predict*/*"):
        path.unlink()
    monthly.ml4("backfill", "orders", "--jobs", 2)
    assert (
        monthly.sql(
            "SELECT DISTINCT asset, partition_key, build_key FROM orders.checks ORDER BY ALL"
        )
        == before
    )
    assert monthly.experiment.stored_keys("predictor") == [JANUARY, FEBRUARY, MARCH]
