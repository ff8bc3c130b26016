"""An experiment inside a project that has its own assets, resources and executor."""

from datetime import date
from types import SimpleNamespace

import dagster as dg
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import yaml

import ml4_assets as ml4
from ml4_assets.defs import upstream
from ml4_assets.defs.partitions import partitions_of
from ml4_assets.operations.windows import Windows
from tests.cli.homes import CHEAP, FEBRUARY, JANUARY, MARCH, Home, orders
from tests.defs.launching import run_until_idle
from tests.shops import TABLES, asking, shop

QUIET = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}
MONTHS = dg.MonthlyPartitionsDefinition(JANUARY, timezone="Europe/Paris")
OUR_MONTHS = partitions_of(Windows("monthly", date(2024, 1, 1)))  # a run has one kind of partition
EVERY = dg.AllPartitionMapping()


def config(**sections):
    given = {"source": {"asset": "shop/orders"}, "data": {"target_column": "returned"}}
    return ml4.Ml4Config(**CHEAP | given | sections)


class Project:
    def __init__(self, path, cfg, *assets):
        self.home, self.instance = Home(path / "home"), dg.DagsterInstance.ephemeral()
        files = dg.FilesystemIOManager(base_dir=str(path / "theirs"))
        resources = {"io_manager": files, "ml4": "theirs"}
        self.mine = dg.Definitions(assets, resources=resources, executor=dg.multiprocess_executor)
        self.define(cfg)

    def define(self, cfg):
        ours = ml4.experiment_definitions("orders", cfg, home=self.home.path)
        self.defs = dg.Definitions.merge(self.mine, ours)

    def run(self, *keys, partition=None, **options):
        job = self.defs.resolve_implicit_global_asset_job_def()
        selection = [*map(dg.AssetKey.from_user_string, keys)] or None
        return job.execute_in_process(
            QUIET, self.instance, partition, asset_selection=selection, **options
        )

    def load(self, asset, **partition):
        return self.defs.load_asset_value(["orders", asset], instance=self.instance, **partition)


def test_the_users_assets_go_in_and_come_out(tmp_path):
    tables = {"orders": pl.from_pandas(orders()), "open": orders(2, 60).drop(columns="returned")}

    @dg.asset(key=["shop", "orders"])
    def known():
        return tables["orders"]

    @dg.asset(key=["shop", "open_orders"])
    def waiting():
        return pa.Table.from_pandas(tables["open"])

    @dg.asset(ins={"scores": dg.AssetIn(["orders", "predictions"])})
    def offers(scores: pd.DataFrame):
        return scores

    cfg = config(score={"asset": "shop/open_orders"})
    project = Project(tmp_path, cfg, known, waiting, offers)
    assert not project.home.path.exists()
    result = project.run()
    scores, champion = result.output_for_node("offers"), project.load("champion")
    pd.testing.assert_series_equal(scores["price"], tables["open"]["price"])
    pd.testing.assert_series_equal(scores["proba_yes"], champion.score(tables["open"])["proba_yes"])
    kinds = {name: type(project.load(name)) for name in ("holdout_split", "recipe", "measures")}
    assert kinds == {"holdout_split": pd.DataFrame, "recipe": ml4.FeatureRecipe, "measures": dict}

    [raw] = result.asset_materializations_for_node("orders__raw_frame")
    assert "num_features: 'price', 'weight'" in raw.metadata["roles"].value
    [shown] = result.asset_materializations_for_node("orders__champion")
    assert (
        f"roc_auc {champion.measures['holdout']['roc_auc']:.3g}" in shown.metadata["holdout"].value
    )
    assert "up to date" in project.home.ml4("run", "orders").stderr
    assert project.home.ml4("predict", "orders", project.home.save(1, orders())).stdout

    assert run_until_idle(project.defs, project.instance) == []
    tables["open"] = tables["open"].head(5)
    project.run("shop/open_orders")
    assert run_until_idle(project.defs, project.instance) == [("predict", None)]
    assert len(project.load("predictions")) == 5
    tables["orders"] = orders(n_rows=400)
    project.run("shop/orders")
    jobs = [job for job, _ in run_until_idle(project.defs, project.instance)]
    assert (jobs[-3:], len(project.load("holdout_split"))) == (["train", "promote", "predict"], 400)

    before = project.home.files()
    project.define(cfg.updated(checks={"max_prune_cost": 0.5}))
    run_until_idle(project.defs, project.instance)
    assert project.home.rebuilt_since(before) == {("measures", "all")}


def test_partitions_of_theirs_feed_partitions_of_ours_and_load_as_one_frame(tmp_path):
    @dg.asset(key=["shop", "orders"], partitions_def=MONTHS)
    def known(context):
        return orders(int(context.partition_key[5:7]), 120)

    @dg.asset(ins={"scores": dg.AssetIn(["orders", "predictions"])})
    def offers(scores: pd.DataFrame):
        return scores

    cfg = config(split={"time_column": "placed"}, operations={"partition": "monthly"})
    project = Project(tmp_path, cfg, known, offers)
    for month in (JANUARY, FEBRUARY):
        project.run("shop/orders", partition=month)
    project.run("orders/raw_frame", partition=JANUARY)
    assert str(project.home.experiment.cfg.operations.first_partition) == JANUARY
    project.run("shop/orders", partition=MARCH)
    run_until_idle(project.defs, project.instance)
    scores = project.run("offers").output_for_node("offers")
    assert scores["model"].value_counts().to_dict() == {JANUARY: 120, FEBRUARY: 120}
    [shown] = project.instance.fetch_materializations(
        dg.AssetKey(["orders", "champion"]), 1
    ).records
    lines = {name: line.value for name, line in shown.asset_materialization.metadata.items()}
    assert f"of {MARCH}, scored beforehand by the model of {FEBRUARY}" in lines["forward"]
    assert lines["learned_until"].startswith("2024-03-2")


def test_a_window_loads_only_the_partitions_of_theirs_that_have_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(upstream, "_OVERLAP_SECONDS", 0)
    sizes, loaded = {JANUARY: 30, FEBRUARY: 30}, []

    class Warehouse(dg.IOManager):
        def handle_output(self, context, obj):
            pass

        def load_input(self, context):
            loaded.append(key := context.asset_partition_key)
            return orders(int(key[6]), sizes[key])

    months = dg.StaticPartitionsDefinition(list(sizes))
    known = dg.asset(
        lambda: 0, key=["shop", "orders"], partitions_def=months, io_manager_def=Warehouse()
    )
    cfg = config(split={"time_column": "placed"}, operations={"partition": "monthly"})
    project = Project(tmp_path, cfg, known)
    project.run("orders/raw_frame", partition=JANUARY)  # Dagster has no events of theirs yet
    sizes[FEBRUARY] = 40
    project.run("shop/orders", partition=FEBRUARY)
    for month in sizes:
        project.run("orders/raw_frame", partition=month)
    assert sorted(loaded) == [JANUARY, FEBRUARY, FEBRUARY]
    assert {key: project.home.file("raw_frame", key).require().n_rows for key in sizes} == sizes


def test_the_ui_lists_no_window_before_the_rows(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_IS_DEV_CLI", "1")
    known = dg.asset(lambda: orders(2, 30), key=["shop", "orders"])
    operations = {"partition": "monthly", "frozen_recipe": FEBRUARY}
    cfg = config(split={"time_column": "placed"}, operations=operations)
    project = Project(tmp_path, cfg, known)

    def listed():
        raw = project.defs.resolve_assets_def(["orders", "raw_frame"])
        return raw.partitions_def.get_partition_keys()

    [today] = listed()
    result = project.run("shop/orders", "orders/raw_frame", partition=today)
    [shown] = result.asset_materializations_for_node("orders__raw_frame")
    assert f"begin on {FEBRUARY}. Choose Reload" in shown.metadata["next step"].value
    with pytest.raises(dg.Failure, match="Choose Reload"):
        run_until_idle(project.defs, project.instance)
    project.define(cfg)
    assert (listed()[0], listed()[-1]) == (FEBRUARY, today)


@pytest.mark.parametrize("partitions", [None, OUR_MONTHS], ids=["whole", "monthly"])
@pytest.mark.parametrize("how", ["materialize_to_memory", "execute_in_process"])
def test_windows_read_an_asset_that_is_kept_in_memory(empty, how, partitions):
    @dg.asset(key=["shop", "orders"], partitions_def=partitions)
    def known(context):
        months = [int(context.partition_key[6])] if partitions else [1, 2]
        return pd.concat([orders(month, 30) for month in months])

    @dg.asset(ins={"rows": dg.AssetIn(["orders", "cleaned_frame"], partition_mapping=EVERY)})
    def counted(rows):
        return len(rows)

    operations = {"partition": "monthly", "first_partition": JANUARY}
    cfg = config(split={"time_column": "placed"}, operations=operations)
    assets = [known, *ml4.experiment_definitions("orders", cfg, empty.path).assets[:2], counted]
    for month, n_rows in {JANUARY: 30, FEBRUARY: 60}.items():
        if how == "materialize_to_memory":
            result = dg.materialize_to_memory(assets, QUIET, partition_key=month)
        else:
            job = dg.Definitions(assets).resolve_implicit_global_asset_job_def()
            result = job.execute_in_process(QUIET, partition_key=month)
        assert result.output_for_node("counted") == n_rows


def test_a_component_reads_an_asset_that_is_kept_in_memory(tmp_path):
    known = dg.asset(lambda: orders(1, 30), key=["shop", "orders"])
    sections = config().model_dump(mode="json", exclude_defaults=True)
    component = ml4.ExperimentComponent(name="orders", home="home", **sections)
    raw = component.build_defs(SimpleNamespace(project_root=tmp_path)).assets[0]
    dg.materialize_to_memory([known, raw], QUIET)
    assert Home(tmp_path / "home").file("raw_frame").require().n_rows == 30


def test_a_window_says_which_memory_it_can_read(tmp_path):
    theirs = dg.asset(lambda: orders(), key=["shop", "orders"], io_manager_def=dg.mem_io_manager)
    cfg = config(split={"time_column": "placed"}, operations={"partition": "monthly"})
    with pytest.raises(dg.Failure, match="must be the resource 'io_manager'"):
        Project(tmp_path, cfg, theirs).run("shop/orders", "orders/raw_frame", partition=JANUARY)


def in_processes(home):
    """A project under Dagster's default executor, which each step's process loads anew."""
    known = dg.asset(lambda: pl.from_pandas(orders()), key=["shop", "orders"])
    ours = ml4.experiment_definitions("orders", config(), home)
    job = dg.define_asset_job("all", executor_def=dg.multiprocess_executor)
    return dg.Definitions.merge(ours, dg.Definitions([known], jobs=[job])).resolve_job_def("all")


@pytest.mark.services
def test_each_step_may_have_a_process_of_its_own(empty, tmp_path):
    job = dg.build_reconstructable_job(__name__, "in_processes", (str(empty.path),))
    with dg.instance_for_test(temp_dir=str(tmp_path)) as instance:
        assert dg.execute_job(job, instance, QUIET).success
    assert empty.file("champion").load().value().measures["holdout"]["roc_auc"] > 0.7


def test_a_dependency_added_from_outside_is_waited_for(empty):
    @dg.asset
    def a_first():
        pass

    @dg.asset(deps=[a_first])
    def z_export():
        empty.save(1, orders())

    def after_export(spec):
        return spec.merge_attributes(deps=[z_export]) if spec.key.path[1] == "raw_frame" else spec

    ours = ml4.experiment_definitions("orders", config(source={"path": "in"}), empty.path)
    ours = ours.map_asset_specs(func=lambda spec: spec).map_asset_specs(func=after_export)
    selection = ["a_first", "z_export", "orders/raw_frame"]
    dg.materialize([a_first, z_export, *ours.assets], QUIET, selection=selection)
    assert empty.file("raw_frame").require().n_rows == 200


def test_homes_live_side_by_side_with_the_same_assets_before_any_data(tmp_path):
    homes = [Home(tmp_path / name) for name in "ab"]
    homes[0].configure("first")
    homes[1].configure("second", operations={"partition": "weekly"})
    both = {"source": {"path": "x"}, "score": {"path": "y"}, "operations": {"partition": "daily"}}
    definitions = dg.Definitions.merge(
        *(ml4.build_definitions(home.path) for home in homes),
        ml4.experiment_definitions("third", config(**both), tmp_path / "c"),
        dg.Definitions(executor=dg.multiprocess_executor),
    )
    dg.Definitions.validate_loadable(definitions)
    groups = [spec.group_name for spec in definitions.resolve_all_asset_specs()]
    assert {name: groups.count(name) for name in groups} == {"first": 11, "second": 11, "third": 12}


def test_a_yml_file_with_a_source_and_a_target_gives_a_champion_and_predictions(empty):
    empty.save(1, pd.concat([orders(), orders(2, 7).drop(columns="returned")]))
    empty.configure(data={"problem_type": "binary", "num_features": ["price"]})
    path = empty.path / "experiments" / "orders.yaml"
    path = path.rename(path.with_suffix(".yml"))
    result = dg.materialize(ml4.build_definitions(empty.path).assets, QUIET)
    assert yaml.safe_load(path.read_text())["data"]["num_features"] == ["price", "weight"]
    assert empty.sql("SELECT count(proba_yes) FROM orders.predictions") == [("7",)]
    judged = {check.check_name for check in result.get_asset_check_evaluations()}
    assert ("replay" in judged, "drift" in judged) == (True, False)
    assert empty.sql("SELECT passed FROM orders.checks WHERE name = 'drift'") == [("",)]


def test_a_misspelt_column_gets_its_near_match(empty):
    empty.save(1, orders())
    cfg = config(source={"path": "in"}, data={"target_column": "retruned"})
    assets = ml4.experiment_definitions("orders", cfg, empty.path).assets
    with dg.DagsterInstance.ephemeral() as instance:
        with pytest.raises(dg.Failure, match="Did you mean 'returned' for 'retruned'"):
            dg.materialize(assets, QUIET, instance)
        for red in assets:
            [shown] = instance.fetch_observations(red.key, 2).records
            assert "Did you mean" in shown.asset_observation.metadata["failed"].value


@pytest.mark.parametrize(
    ("cfg", "root", "theirs"),
    [
        (config(), "raw_frame", "orders"),
        (asking().updated(source={"asset": "shop/sales"}), "table_sales", "sales"),
    ],
    ids=["table", "question"],
)
def test_a_dg_project_loads_the_component_from_its_defs_yaml(
    tmp_path, monkeypatch, cfg, root, theirs
):
    module = f"project_of_{theirs}"
    folder = tmp_path / module / "defs" / "orders"
    folder.mkdir(parents=True)
    for package in folder.parents[:2]:
        (package / "__init__.py").touch()
    (tmp_path / "pyproject.toml").write_text(
        f'[tool.dg]\ndirectory_type = "project"\nproject.root_module = "{module}"'
    )
    attributes = {"name": "orders", **cfg.model_dump(mode="json", exclude_defaults=True)}
    owned = {"target": f"key:orders/{root}", "attributes": {"owners": ["team:data"]}}
    component = {"type": "ml4_assets.ExperimentComponent", "attributes": attributes}
    component["post_processing"] = {"assets": [owned]}
    (folder / "defs.yaml").write_text(yaml.safe_dump(component))
    (folder.parent / "shop.py").write_text(
        "import dagster as dg\n"
        f"tables = [dg.AssetSpec(['shop', name]) for name in {['orders', *TABLES]}]"
    )
    monkeypatch.syspath_prepend(tmp_path)

    loaded = dg.load_from_defs_folder(path_within_project=tmp_path)
    reader = loaded.resolve_assets_def(["orders", root])
    assert dg.AssetKey(["shop", theirs]) in reader.dependency_keys
    assert [spec.key for spec in loaded.resolve_all_asset_specs() if spec.owners] == [reader.key]
    for in_code in ml4.experiment_definitions("orders", cfg).assets:
        versions = loaded.resolve_assets_def(in_code.key).code_versions_by_key
        assert versions == in_code.code_versions_by_key


def test_a_component_loads_the_users_asset_anew_each_time(tmp_path):
    sizes = [30, 40]
    known = dg.asset(lambda: pa.table(orders(n_rows=sizes.pop())), key=["shop", "orders"])
    project = Project(tmp_path, config(), known)
    sections = config().model_dump(mode="json", exclude_defaults=True)
    component = ml4.ExperimentComponent(name="orders", home="home", **sections)
    ours = component.build_defs(SimpleNamespace(project_root=tmp_path))
    project.defs = dg.Definitions.merge(project.mine, ours)
    with pytest.raises(dg.Failure, match="no rows from the asset shop/orders"):
        project.run("orders/raw_frame")
    for n_rows in (40, 30):
        project.run("shop/orders", "orders/raw_frame")
        assert len(project.load("raw_frame")) == n_rows


def test_a_question_of_the_users_own_tables(tmp_path):
    tables = shop(n_customers=60, n_days=85)

    def table(name):
        return dg.asset(lambda: tables[name], key=["shop", name])

    cfg = asking(over="7d").updated(**CHEAP, source={"asset": "shop/sales"})
    project = Project(tmp_path, cfg.updated(related={"max_features": 4}), *map(table, tables))
    sales = project.defs.resolve_asset_graph().get(dg.AssetKey(["orders", "table_sales"]))
    assert dg.AssetKey(["shop", "sales"]) in sales.parent_keys
    project.run()
    scores = project.load("predictions")
    assert project.load("champion").predict(scores).to_numpy() == pytest.approx(
        scores["prediction"]
    )
    assert run_until_idle(project.defs, project.instance) == []

    tables["sales"] = shop(n_customers=60, n_days=95)["sales"]
    project.run("shop/sales")
    run_until_idle(project.defs, project.instance)
    assert project.load("predictions")["date"].min() > tables["sales"]["sold_at"].max()
