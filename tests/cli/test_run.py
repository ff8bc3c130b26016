import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.evaluation import checks
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.champion import load_model
from ml4_assets.pipeline import stages, work
from tests.cli.homes import CHEAP, TRAINING, orders


def rebuilt_by_a_run(home):
    before = home.files()
    home.ml4("run", "orders")
    return {asset for asset, _ in home.rebuilt_since(before)}


def test_the_champion_is_the_model_that_fit_gives(home):
    frame = ml4.read_table(home.path / "in")
    # The recipe records how the files spell dates, which a typed frame no longer shows.
    data = {"target_column": "returned", "date_formats": home.experiment.cfg.data.date_formats}
    fitted = ml4.fit(frame, ml4.Ml4Config(**CHEAP, data=data))
    champion = load_model(home.file("champion"))
    assert home.sql("SELECT DISTINCT fingerprint FROM orders.recipe") == [
        (fitted.recipe.fingerprint,)
    ]
    np.testing.assert_allclose(champion.predict_proba(frame), fitted.predict_proba(frame))
    [(auc,)] = home.sql("SELECT value FROM orders.measures WHERE name = 'holdout.roc_auc'")
    assert float(auc) == pytest.approx(fitted.measures["holdout"]["roc_auc"])
    assert f"{float(auc):.4g}" in home.ml4("run", "orders").stdout


def test_equal_rows_in_other_files_rebuild_no_model(home):
    home.save(1, pd.concat([orders(1), orders(2)]).iloc[:, ::-1])
    (home.path / "in" / "2.csv").unlink()
    home.configure(training={"num_cpus": 1})
    assert rebuilt_by_a_run(home) == set()


def test_changed_rows_reach_every_asset_and_a_setting_only_those_it_concerns(home):
    home.configure(encoding={"strategy": "shared"})
    assert rebuilt_by_a_run(home) == {
        "recipe",
        "evaluation_model",
        "measures",
        "predictor",
        "champion",
        "predictions",
    }
    home.save(1, orders(1, seed=1))
    assert rebuilt_by_a_run(home) == set(home.experiment.assets)


def test_a_checks_limit_is_judged_again_and_nothing_is_trained(home, monkeypatch):
    for stage in TRAINING:
        monkeypatch.delattr(work, stage)
    planted = Verdict("prune_cost", False, "Planted.")
    monkeypatch.setattr(checks, "prune_cost", lambda *_: planted)
    home.configure(checks={"max_prune_cost": 0, "max_duplicate_share": 0})
    assert rebuilt_by_a_run(home) == {"holdout_split", "measures"}
    assert home.sql("SELECT name FROM orders.checks WHERE message = 'Planted.'") == [
        ("prune_cost",)
    ]
    assert rebuilt_by_a_run(home) == set()


def test_every_setting_is_read_by_some_asset():
    cfg = ml4.Ml4Config(operations={"partition": "monthly"})
    assets = stages.assets_of(cfg).values()
    checked = [check for asset in assets for check in asset.checks]
    named = {setting for reader in (*assets, *checked) for setting in reader.settings}
    settings = {f"{name}.{key}" for name, keys in cfg.model_dump().items() for key in keys or ()}
    unread = {setting for setting in settings - named if setting.split(".")[0] not in named}
    assert {setting.split(".")[0] for setting in unread} <= {"operations", "score"}


def test_flags_are_saved_and_laid_over_the_users_edits(home):
    flags = "--target returned --name orders --drop weight --time placed --time-limit 60"
    home.ml4("run", home.path / "in", *flags.split())
    cfg = home.experiment.cfg
    assert (cfg.split.time_column, cfg.training.time_limit) == ("placed", 60)
    assert (cfg.data.drop_columns, cfg.training.models) == (["weight"], ["LR"])
    assert "weight" not in load_model(home.file("champion")).input_names
    assert "time_limit" not in (home.path / "experiments" / "orders.yaml.bak").read_text()


def test_as_of_changes_its_own_line_and_only_when_it_differs(home):
    path = home.path / "experiments" / "orders.yaml"
    path.write_text(mine := f"# Mine\n{path.read_text()}")
    for day in ("2024-05-01", "2024-06-01"):
        assert "num_features" not in home.ml4("run", "orders", "--as-of", day).stderr
        assert path.read_text() == f"{mine}operations:\n  as_of: '{day}T00:00:00'\n"
    assert "Wrote" not in home.ml4("run", "orders", "--as-of", day).stderr


def test_a_first_run_is_named_after_its_file(empty):
    source = empty.save("Órders (final) 2024", orders())
    empty.ml4("run", source, "--target", "returned", "--preset", "scorecard")
    assert empty.sql("SELECT count(*) FROM Orders_final_2024.raw_frame") == [("200",)]
    assert "Recipe sha256:" in empty.ml4("explain", source.stem).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nothing"], "no experiment 'nothing'.*It has 'orders'"),
        (["run", "IN"], "--target"),
        (["run", "IN", "--target", "retruned"], "no column 'retruned'"),
        (["run", "IN", "--target", "shop", "--name", "ORDERS"], "another --name"),
        (["run", "IN", "--target", "shop", "--name", "../x"], "cannot name"),
        (["run", "IN", "--target", "shop", "--partition", "daily"], "--time"),
        (["run", "absent.csv", "--target", "shop"], "no table at"),
        (["backfill", "orders", "--from", "2024-01"], "has no partitions"),
        (["sql", "FROM orders.nothing"], "SHOW ALL TABLES"),
        (["sql", "SELEC 1"], "syntax error"),
        (["promote", "orders"], "KEY or --unpin"),
    ],
)
def test_a_mistake_exits_2_with_its_remedy_and_changes_nothing(home, arguments, message):
    before = home.files()
    given = [home.path / "in" if word == "IN" else word for word in arguments]
    assert pd.Series([home.ml4(*given, status=2).stderr]).str.contains(message).all()
    assert home.files() == before
    assert [path.name for path in home.path.glob("experiments/*.yaml")] == ["orders.yaml"]


def test_too_few_rows_are_bad_input(empty):
    empty.save(1, orders(n_rows=12))
    empty.configure()
    assert "Add rows" in empty.ml4("run", "orders", status=2).stderr


@pytest.mark.parametrize("flags", [[], ["--as-of", "2024-06-01"], ["--drop", "weight"]])
def test_a_column_that_turns_up_later_is_noted_and_not_used(home, flags):
    for month in (1, 2, 3):
        home.save(month, orders(month).assign(note="new"))
    assert "'note' is not used" in home.ml4("run", "orders", *flags).stderr
    assert "note" not in home.experiment.cfg.input_columns()


def test_a_home_that_cannot_be_written_says_so(empty):
    source = empty.save(1, orders())
    (empty.path / "experiments").write_text("a file where a folder should be")
    assert "writable" in empty.ml4("run", source, "--target", "returned", status=1).stderr


def test_sql_prints_csv_that_a_spreadsheet_will_not_run(empty):
    query = """SELECT '=cmd()' AS "@a", -1.5 AS b, NULL AS c, 'x,"y"' AS d, '-2+3' AS e"""
    assert empty.ml4("sql", query).stdout == '\'@a,b,c,d,e\n\'=cmd(),-1.5,,"x,""y""",\'-2+3\n'


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pandas", "duckdb", "pydantic", "dagster"}),
        (["sql", "FROM orders.measures"], {"pandas", "pydantic", "dagster"}),
        (["run", "orders"], {"dagster", "autogluon", "lightgbm"}),
    ],
)
def test_quick_commands_import_little(home, arguments, unwanted):
    script = (
        "import sys; from ml4_assets.cli import main; main(sys.argv[1:], standalone_mode=False); "
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, "--home", home.path, *arguments]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(output.splitlines()[-1].split())
