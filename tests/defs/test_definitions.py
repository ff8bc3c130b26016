import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.execution.asset_backfill import AssetBackfillData

import ml4_assets as ml4
from ml4_assets.defs.events import escaped
from ml4_assets.defs.launch import instance_of
from ml4_assets.defs.runs import faults
from ml4_assets.operations.source.scan import scan
from tests.cli.homes import APRIL, FEBRUARY, FRAMES, JANUARY, MARCH, TRAINING, orders
from tests.defs.launching import materialise

ROOT = Path(__file__).parents[2]


def test_a_broken_experiment_takes_no_other_down(monthly):
    for name, text in {"typo": "data: {taget_column: y}", "bad name": "", "cut": "data: ["}.items():
        (monthly.path / "experiments" / f"{name}.yaml").write_text(text)
    definitions = ml4.build_definitions(monthly.path)
    dg.Definitions.validate_loadable(definitions)
    specs = definitions.resolve_all_asset_specs()
    assert sum(spec.group_name == "orders" for spec in specs) == 11
    [typo] = (spec for spec in specs if spec.group_name == "typo")
    assert escaped("data.taget_column: no such setting") in typo.description
    assert typo.key not in definitions.resolve_asset_graph().executable_asset_keys
    monthly.ml4("backfill", "orders")


def test_the_code_location_imports_no_ml_library(monthly):
    script = (
        "import sys; from ml4_assets.defs.location import defs; "
        "defs.get_repository_def(); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script],
        env={"ML4_HOME": monthly.path},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "ml4_assets.defs.assets" in loaded.stdout.split()
    assert not {"sklearn", "scipy", "autogluon", "lightgbm", "apprise"} & set(loaded.stdout.split())


def test_the_checkout_has_the_dagster_settings_that_new_homes_get():
    shipped = files("ml4_assets.defs").joinpath("dagster.yaml").read_text()
    assert (ROOT / "dagster_home" / "dagster.yaml").read_text() == shipped
    assert "telemetry:\n  enabled: false" in shipped


def last_windows_of_a_backfill(home, assets, keys):
    """Ask Dagster how far a backfill from the UI goes for each asset."""
    graph, instance = ml4.build_definitions(home.path).resolve_asset_graph(), instance_of(home.path)
    with dg.partition_loading_context(datetime.now(UTC), instance):
        backfill = AssetBackfillData.from_asset_partitions(
            graph,
            partition_names=keys,
            asset_selection=[dg.AssetKey(["orders", name]) for name in assets],
            dynamic_partitions_store=instance,
            backfill_start_timestamp=datetime.now(UTC).timestamp(),
            all_partitions=False,
        )
    subsets = backfill.target_subset.partitions_subsets_by_asset_key
    return {key.path[1]: max(subset.get_partition_keys()) for key, subset in subsets.items()}


@pytest.mark.parametrize(
    ("cadence", "last", "scored"),
    [
        ("monthly", FEBRUARY, {MARCH, "2024-05-01"}),
        ("daily", "2024-02-29", {"2024-03-31", "2024-05-31"}),
    ],
)
def test_a_backfill_from_the_ui_goes_on_only_through_what_reads_its_rows(
    monthly, cadence, last, scored
):
    monthly.configure(operations={"partition": cadence})
    scan(monthly.experiment)
    keys = monthly.experiment.data_windows.up_to(last)
    reached = last_windows_of_a_backfill(monthly, [*FRAMES, *TRAINING, "predictions"], keys)
    # Dagster may follow either parent of `predictions` first, as the process's hash seed has it.
    assert reached.pop("predictions") in scored
    assert reached == {**dict.fromkeys(FRAMES, last), **dict.fromkeys(TRAINING, APRIL)}
    asked = last_windows_of_a_backfill(monthly, TRAINING, [JANUARY, FEBRUARY])
    assert asked == dict.fromkeys(TRAINING, FEBRUARY)


def test_a_run_launched_alone_plans_the_frozen_window_first(monthly):
    monthly.configure(operations={"frozen_recipe": JANUARY}, encoding={"strategy": "shared"})
    assert materialise(monthly, TRAINING[:4], MARCH).success
    frozen, own = monthly.file("frozen_recipe").require(), monthly.file("recipe", MARCH).require()
    assert own.inputs["frozen_recipe"] == frozen.build_key
    recipe = ml4.build_definitions(monthly.path).load_asset_value(["orders", "frozen_recipe"])
    assert own.facts["fingerprint"] == recipe.fingerprint


def test_predictions_launched_alone_see_what_a_database_has_now(home):
    for n_rows in (5, 7):
        with closing(sqlite3.connect(home.path / "open.db")) as database:
            orders(4, n_rows).to_sql("open", database, if_exists="replace", index=False)
        home.configure(score={"path": "open.db", "table": "open"})
        assert materialise(home, ["predictions"]).success
        assert home.file("predictions").require().n_rows == n_rows


def test_a_run_launched_alone_ingests_the_months_that_it_needs(monthly):
    monthly.save(2, orders(2, n_rows=100))
    assert materialise(monthly, ["holdout_split"], MARCH).success
    assert monthly.file("holdout_split", MARCH).require().n_rows == 500
    latest = instance_of(monthly.path).get_latest_materialization_event(
        dg.AssetKey(["orders", "cleaned_frame"])
    )
    assert latest.asset_materialization.partition == FEBRUARY


def test_a_run_launched_alone_does_not_train_on_a_failed_month(monthly):
    monthly.save(2, orders(2).drop(columns="price"))
    monthly.save(4, orders(4))
    failed = materialise(monthly, ["raw_frame", "cleaned_frame"], FEBRUARY)
    [check] = (check for check in failed.get_asset_check_evaluations() if not check.passed)
    assert (check.check_name, check.partition) == ("schema_contract", FEBRUARY)
    alone = materialise(monthly, ["raw_frame", "cleaned_frame", "holdout_split"], APRIL)
    [fault] = faults(instance_of(monthly.path), alone.run_id)
    assert f"raw_frame at {FEBRUARY} was not published: schema_contract" in fault.message
    assert monthly.file("holdout_split", APRIL).manifest() is None


def test_what_is_current_is_reported_again_and_rebuilt_only_by_force(home):
    before = home.files()
    result = materialise(home, ["measures"])
    [event] = result.asset_materializations_for_node("orders__measures")
    assert event.tags["dagster/data_version"] == home.file("measures").require().build_key
    assert 0.5 < event.metadata["holdout.roc_auc"].value <= 1
    judged = {f.name for f in home.file("measures").require().findings if f.passed is not None}
    assert {check.check_name for check in result.get_asset_check_evaluations()} == judged
    assert home.files() == before
    assert materialise(home, ["measures", "champion"], force=True).success
    assert home.rebuilt_since(before) == {("measures", "all"), ("champion", "all")}


def test_launchpad_overrides_apply_to_their_run(home):
    assert materialise(
        home, ["holdout_split"], overrides={"split": {"holdout_fraction": 0.5}}
    ).success
    assert home.sql("SELECT count(*) FROM orders.holdout_split WHERE side = 'holdout'") == [
        ("300",)
    ]
    refused = materialise(home, ["holdout_split"], overrides={"split": {"holdout": 0.5}})
    assert "no such setting" in faults(instance_of(home.path), refused.run_id)[0].message


def test_a_users_own_asset_receives_the_champion(home):
    @dg.asset(ins={"model": dg.AssetIn(["orders", "champion"])}, io_manager_key="memory")
    def scores(model):
        return model.predict(orders(n_rows=3)).tolist()

    own = dg.Definitions([scores], resources={"memory": dg.InMemoryIOManager()})
    job = dg.Definitions.merge(
        ml4.build_definitions(home.path), own
    ).resolve_implicit_global_asset_job_def()
    labels = job.execute_in_process(asset_selection=[scores.key]).output_for_node("scores")
    assert (len(labels), set(labels) <= {"yes", "no"}) == (3, True)


def test_previews_and_logs_hold_no_card_number_and_no_markup(empty):
    card, iban = "4111111111111111", "DE89 3704 0044 0532 0130 00"
    hostile = "<script>![x](http://h/x) | y"
    empty.save(
        1,
        orders().assign(
            card=card, iban=iban, memo=f"paid by {card} or {iban}", **{hostile: hostile}
        ),
    )
    empty.configure(
        data={"creditcard_domain": ["card"], "iban_domain": ["iban"], "drop_columns": ["memo"]}
    )
    empty.ml4("run", "orders")
    instance = instance_of(empty.path)
    record = " ".join(
        dg.serialize_value(entry)
        for run in instance.get_runs()
        for entry in instance.all_logs(run.run_id)
    )
    assert "paid by" in record
    assert (card in record, "0532" in record.split()) == (False, False)
    latest = instance.get_latest_materialization_event(dg.AssetKey(["orders", "raw_frame"]))
    preview = latest.asset_materialization.metadata["preview"].value
    assert r"\<script\>\!\[x\](http://h/x) \| y" in preview


def test_later_windows_hide_no_failed_check_no_cause_and_no_figures(monthly):
    monthly.save(2, orders(2).drop(columns="price"))
    instance, raw = instance_of(monthly.path), dg.AssetKey(["orders", "raw_frame"])
    built = instance.fetch_materializations(raw, 100).records
    materialise(monthly, FRAMES, FEBRUARY)
    for name in FRAMES:
        [red] = instance.fetch_observations(dg.AssetKey(["orders", name]), 1).records
        assert red.partition_key == FEBRUARY
        assert "'price' is gone" in red.asset_observation.metadata["failed"].value
    assert instance.fetch_materializations(raw, 100).records == built, "it would set off their jobs"
    for later in (MARCH, APRIL):
        assert materialise(monthly, FRAMES, later).success
        last = instance.get_latest_asset_check_evaluation_record(
            dg.AssetCheckKey(raw, "schema_contract")
        )
        assert (last.partition, last.evaluation.severity.name) == (FEBRUARY, "ERROR")
    empty = materialise(monthly, ["predictions"], APRIL)
    [shown] = empty.asset_materializations_for_node("orders__predictions")
    assert shown.metadata["last built"].value.startswith(f"{MARCH}: forward.")
    own = [check for check in empty.get_asset_check_evaluations() if check.partition == APRIL]
    assert [check.check_name for check in own] == ["fingerprint_chain"]
