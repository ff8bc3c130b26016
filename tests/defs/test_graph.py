"""The graph that Dagster draws, against what each asset reads as it is built."""

from collections import defaultdict
from datetime import datetime

import dagster as dg
import numpy as np
import pytest

import ml4_assets as ml4
from ml4_assets.defs import partitions
from ml4_assets.operations.building.builder import Builder
from ml4_assets.store.asset_file import WHOLE, AssetFile
from tests.cli.homes import FEBRUARY, JANUARY, MARCH, numbered
from tests.defs.test_guest import Project, config
from tests.shops import TABLES, asking, shop


def key(asset):
    return dg.AssetKey(["orders", asset])


def partitions_read(graph, asset, partition, parent):
    if not graph.get(key(parent)).is_partitioned:
        return [WHOLE]
    partition = None if partition == WHOLE else partition
    mapped = graph.get_parent_partition_keys_for_child(partition, key(parent), key(asset))
    return mapped.partitions_subset.get_partition_keys()


class Audit:
    """Notes each stored file that is loaded, and each whose verdicts are looked at."""

    def __init__(self, monkeypatch):
        self.loaded, self.seen, self.building = defaultdict(set), defaultdict(set), []
        build = Builder.build

        def watched(builder, asset, partition, *force):
            self.building.append((asset, partition))
            try:
                return build(builder, asset, partition, *force)
            finally:
                self.building.pop()

        monkeypatch.setattr(Builder, "build", watched)
        for method, reads in (("load", self.loaded), ("verdicts", self.seen)):
            monkeypatch.setattr(AssetFile, method, self.noting(getattr(AssetFile, method), reads))

    def noting(self, method, reads):
        def noted(file):
            if self.building:
                reads[self.building[-1]].add((file.asset, file.partition))
            return method(file)

        return noted

    def edges(self, definitions):
        """Hold every read to the graph, and return the edges that were used."""
        graph, used = definitions.resolve_asset_graph(), set()
        for (asset, partition), reads in self.seen.items():
            ancestors = dg.AssetSelection.assets(key(asset)).upstream().resolve(graph)
            assert {key(name) for name, _ in reads} <= ancestors, asset
            for parent, at in self.loaded[asset, partition] - {(asset, partition)}:
                assert key(parent) in graph.get(key(asset)).parent_keys, (asset, parent)
                assert at in partitions_read(graph, asset, partition, parent), (asset, parent)
                used.add((asset, parent))
        return used


def test_windows_read_nothing_but_their_edges(empty, monkeypatch):
    for month in (1, 2, 3):
        empty.save(month, numbered(month, n_rows=120))
    numbered(4, n_rows=5).to_csv(empty.path / "open.csv", index=False)
    empty.configure(
        score={"path": "open.csv"},
        split={"time_column": "placed"},
        temporal={"enabled": True, "lag_features": ["price"]},
        operations={"partition": "monthly", "frozen_recipe": FEBRUARY},
    )
    audit = Audit(monkeypatch)
    empty.ml4("run", "orders")
    empty.ml4("backfill", "orders", "--jobs", 1)
    assert audit.edges(ml4.build_definitions(empty.path)) > {
        ("frozen_recipe", "cleaned_frame"),
        ("recipe", "frozen_recipe"),
        ("predictor", "holdout_split"),
        ("backtest", "predictor"),
        ("predictions", "cleaned_frame"),
    }
    assert ("cleaned_frame", JANUARY) in audit.loaded["holdout_split", MARCH]


def test_the_users_rows_labels_and_tables_reach_nothing_but_by_edges(tmp_path, monkeypatch):
    tables = shop(n_customers=60, n_days=85)
    rows = ml4.question_rows(tables, asking(over="7d")).dropna()
    rows = rows.assign(id=np.arange(len(rows)))
    tables |= {"orders": rows.drop(columns="outcome"), "labels": rows[["id", "outcome"]]}
    tables["open"] = tables["orders"].tail(5)
    cfg = config(
        source={"asset": "shop/orders", "labels": {"asset": "shop/labels"}},
        score={"asset": "shop/open"},
        data={"target_column": "outcome", "id_column": "id"},
        split={"time_column": "date"},
        related={"tables": TABLES, "links": {"customer_id": "customers"}, "max_features": 4},
    )

    def table(name):
        return dg.asset(lambda: tables[name], key=["shop", name])

    project, audit = Project(tmp_path, cfg, *map(table, tables)), Audit(monkeypatch)
    project.run()
    project.define(cfg.updated(training={"seed": 1, "num_bag_folds": 3}))
    project.run()
    assert audit.edges(project.defs) > {
        ("holdout_split", "table_sales"),
        ("champion", "raw_frame"),
        ("champion", "table_sales"),
        ("predictions", "table_sales"),
    }
    graph = project.defs.resolve_asset_graph()
    readers = {name: graph.get(dg.AssetKey(["shop", name])).child_keys for name in tables}
    expected = {"orders": "raw_frame", "labels": "raw_frame", "open": "predictions"}
    assert readers == {name: {key(expected.get(name, f"table_{name}"))} for name in tables}


@pytest.mark.parametrize(
    ("loaded", "window"), [(datetime(2027, 1, 1), MARCH), (datetime(2024, 4, 1), "2026-12-01")]
)
def test_a_model_reads_every_earlier_month_and_growing_rows_need_no_reload(
    monthly, monkeypatch, loaded, window
):
    monkeypatch.setattr(partitions, "now", lambda: loaded)
    graph = ml4.build_definitions(monthly.path).resolve_asset_graph()
    read = partitions_read(graph, "predictor", window, "cleaned_frame")
    assert sorted(read) == monthly.experiment.data_windows.up_to(window)
