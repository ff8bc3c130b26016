"""Overlapping exports, labels in a file of their own, and the moment of the export."""

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.operations.building.ingestion import snapshot_overlap
from ml4_assets.operations.champion import load_model
from ml4_assets.operations.source.scan import UnsettledError, scan
from ml4_assets.operations.source.scanned import ScannedSource
from ml4_assets.sources.files import lateness
from tests.cli.homes import CHEAP, FEBRUARY, JANUARY, MARCH, numbered, orders

DATA = {
    "target_column": "returned",
    "problem_type": "binary",
    "num_features": ["price", "weight"],
    "cat_features": ["shop"],
    "date_columns": ["placed"],
}


def settle(home, id_column="order", **source):
    """Configure a monthly experiment whose rows can be landed with no training."""
    home.configure(
        source=source,
        data={**DATA, "id_column": id_column},
        split={"time_column": "placed"},
        operations={"partition": "monthly", "first_partition": JANUARY},
    )


def scanned(home):
    scan(home.experiment)
    return ScannedSource(home.experiment)


def test_twelve_overlapping_snapshots_give_the_model_of_their_union(empty):
    union = numbered(1, n_rows=360)
    for n in range(1, 13):
        snapshot = union[max(0, 30 * n - 90) : 30 * n].copy()
        if n < 12:  # the newest rows are provisional, and export_9 must not outrank export_10
            snapshot.loc[snapshot.index[-30:], ["price", "returned"]] = [0.0, "no"]
        empty.save(f"export_{n}", snapshot.sample(frac=1, random_state=n))
    empty.configure()
    assert "data.id_column" in empty.ml4("run", "orders", status=1).stderr
    assert empty.sql("SELECT name FROM orders.checks WHERE NOT passed") == [("snapshot_overlap",)]
    empty.configure(data={"id_column": "order"})
    assert "630 rows were replaced" in empty.ml4("run", "orders").stderr
    cfg = ml4.Ml4Config(**CHEAP, data={**DATA, "id_column": "order"})
    expected, champion = ml4.fit(union, cfg), load_model(empty.file("champion"))
    np.testing.assert_allclose(champion.predict_proba(union), expected.predict_proba(union))
    before = empty.files()
    empty.save("export_13", union[100:200])
    empty.ml4("run", "orders")
    assert empty.rebuilt_since(before) == {("raw_frame", "all")}


def test_files_are_later_by_name_with_digits_as_numbers():
    names = ["a/9.csv", "a/10.csv", "b/2024-03.csv", "b/2024-03_fixed.csv", "b/2024-04.csv"]
    assert [*map(lateness, names)] == sorted(map(lateness, names))


def test_a_row_whose_time_is_corrected_leaves_its_partition(empty):
    empty.save(1, pd.concat([numbered(1, n_rows=5), numbered(3, n_rows=1)]))
    moved = pd.concat([numbered(1, n_rows=2), numbered(3, n_rows=1)])
    empty.save(2, moved.assign(placed=pd.Timestamp(FEBRUARY)))
    settle(empty)
    source = scanned(empty)
    assert source.rows(JANUARY)["order"].tolist() == ["1-002", "1-003", "1-004"]
    assert source.rows(FEBRUARY)["order"].tolist() == ["1-000", "1-001", "3-000"]
    assert (len(source.rows(MARCH)), source.newest()) == (0, FEBRUARY)


def test_exports_whose_names_sort_backwards_are_refused(empty):
    empty.save("january", numbered(1).assign(returned=None))
    empty.save("february", pd.concat([numbered(1), numbered(2)]))
    settle(empty)
    error = empty.ml4("backfill", "orders", status=2).stderr
    assert "200 rows would lose their labels: 'january.csv'" in error


def test_labels_are_joined_and_reach_only_their_own_partition(empty):
    frame = pd.concat([numbered(1, n_rows=4), numbered(2, n_rows=2)])
    empty.save(1, frame.drop(columns="returned"))
    labels = empty.path / "labels"
    labels.mkdir()
    (labels / "9.csv").write_text("Order;returned;note\n1-000;no;a\n1-001;no;\n1-002;yes;\nx;no;\n")
    settle(empty, labels="labels")
    before = scanned(empty)
    before = before.hashes(JANUARY), before.hashes(FEBRUARY)
    (labels / "10.csv").write_text("order,returned\n1-001,yes\n1-002,\n")
    after = scanned(empty)
    assert after.rows(JANUARY)["returned"].fillna("").tolist() == ["no", "yes", "yes", ""]
    assert (after.hashes(JANUARY) != before[0], after.hashes(FEBRUARY)) == (True, before[1])


def test_a_first_run_finds_the_target_in_the_labels_file(empty):
    frame = numbered(1)
    empty.save(1, frame.drop(columns="returned"))
    frame[["order", "returned"]][:49:-1].to_csv(empty.path / "labels.csv", index=False)
    empty.configure(data={"id_column": "order"}, source={"labels": "labels.csv"})
    assert "50 no label" in empty.ml4("run", "orders").stdout
    assert "150 rows" in empty.ml4("evaluate", "orders", empty.path / "in").stdout


def test_the_daemon_waits_for_a_labels_file_too(empty, monkeypatch):
    source = empty.save(1, numbered(1))
    settle(empty, labels="labels.csv")
    while (labels := empty.path / "labels.csv").write_text("order,returned\n1-000,no\n"):
        if labels.stat().st_ctime > source.stat().st_ctime:
            break
    monkeypatch.setattr("time.time", lambda: labels.stat().st_ctime + 60 - 1e-4)
    with pytest.raises(UnsettledError):
        scan(empty.experiment, settle_seconds=60)


@pytest.mark.parametrize(
    ("path", "text", "id_column", "message"),
    [
        ("labels.csv", "order,returned\n7,no\n", "order", "No id in source.labels"),
        ("labels.csv", "order,outcome\n1-000,no\n", "order", "no column 'returned'"),
        ("labels.csv", "order,returned\n1-000,no\n", None, "data.id_column"),
        ("in/labels.csv", "order,returned\n1-000,no\n", "order", "Keep them apart"),
    ],
)
def test_labels_that_cannot_be_joined_say_why(empty, path, text, id_column, message):
    empty.save(1, numbered(1))
    (empty.path / path).write_text(text)
    settle(empty, id_column, labels=path)
    assert message in empty.ml4("backfill", "orders", status=2).stderr


def overlap(*files, **source):
    cfg = ml4.Ml4Config(data=DATA, source=source)
    sizes = {str(n): len(file) for n, file in enumerate(files)}
    return snapshot_overlap(pd.concat(files, ignore_index=True), sizes, cfg)


def test_rows_alike_within_a_file_or_by_chance_are_no_snapshots():
    def booked(month):
        return pd.concat([orders(month), orders(month)[:60]])

    assert overlap(booked(1), booked(2)).passed
    for digits in (0, 1, 2):
        coarse = [orders(m).round(digits).assign(placed=JANUARY, weight=1) for m in (1, 2, 3)]
        assert overlap(*coarse).passed


def test_a_week_in_two_exports_is_found_whatever_its_labels():
    frame = orders(n_rows=400)
    files = frame[:220].assign(returned=None), frame[180:]
    assert "40 of 220 rows" in overlap(*files).message
    assert overlap(*files, max_overlap=1).passed


def test_as_of_holds_back_younger_rows_until_it_is_cleared(home):
    def n_trained_on():
        return home.file("holdout_split").require().n_rows

    home.ml4("run", "orders", "--time", "placed", "--as-of", "2024-03-01T01:00+01:00")
    assert n_trained_on() == 400
    assert "as of 2024-03-01 00:00" in home.ml4("run", "orders").stderr
    assert "80 rows of the holdout" in home.ml4("evaluate", "orders").stdout
    home.ml4("run", "orders", "--as-of", "now")
    assert n_trained_on() == 600
    assert "2024-03-31" in home.ml4("run", "orders", "--as-of", "31/03/24", status=2).stderr
