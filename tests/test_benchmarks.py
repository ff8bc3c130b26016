"""The benchmarks still run, and can still say no. No test here depends on a time."""

import json
import pkgutil
from importlib import import_module
from math import inf
from types import SimpleNamespace

import pandas as pd
import pytest

import benchmarks
from benchmarks import accuracy, members, timing
from benchmarks.peers import Outcome
from benchmarks.speed import bags, commands, counted, size
from benchmarks.speed.__main__ import main
from benchmarks.speed.figures import Figure
from benchmarks.speed.processes import ML4, cost
from benchmarks.speed.scoring import disagreement
from benchmarks.tables import TARGET, generated, write_repeated
from benchmarks.tasks import Task


def test_every_benchmark_imports_and_finds_what_it_counts():
    for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks."):
        import_module(module.name)
    for where, name, _ in counted.WATCHED.values():
        assert callable(getattr(import_module(where), name))


def test_the_speed_table_has_a_row_for_each_figure(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(bags, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(size, "in_own_process", lambda work, *arguments: work(*arguments))
    monkeypatch.setattr(size, "WARM_UP_ROWS", 40)
    (task := tmp_path / "made_up").mkdir()
    for part in ("train", "test"):
        generated(200, 8).iloc[:, [0, 1, 2, 3, -1]].to_parquet(task / f"{part}.parquet")
    (task / "task.json").write_text(json.dumps({"target": TARGET, "problem": "binary"}))
    main([str(tmp_path), "--scale", "0.0001", "--only", "scoring", "encoding", "size"])
    _, figures, by_task = (part.splitlines() for part in capsys.readouterr().out.split("\n\n"))
    assert len(figures) == 2 + 9 + 4 + 4
    assert [row.endswith("| yes |") for row in figures if "gap" in row] == [True]
    assert by_task[2].startswith("| made_up |")
    assert len(list(bags.CACHE.iterdir())) == 1


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Two small tasks, on which a stand-in for stock has an error of 0.5."""
    monkeypatch.setattr(accuracy, "CACHE", tmp_path / "cache")
    monkeypatch.setitem(accuracy.PEERS, "stock", lambda task: Outcome(0.5, 0.5, 1))
    rows = generated(300, 8).iloc[:, [0, 1, -1]]
    for name in ("a", "b"):
        (task := tmp_path / "made" / name).mkdir(parents=True)
        rows[:200].to_parquet(task / "train.parquet")
        rows[200:].to_parquet(task / "test.parquet")
        (task / "task.json").write_text(json.dumps({"target": TARGET, "problem": "binary"}))
    return tmp_path / "made"


def test_a_further_split_deals_the_same_rows_anew(folder):
    first, second = Task.find(folder)[0].splits(2)
    old, new = (
        pd.concat([t.read("train"), t.read("test")]).iloc[:, 0].fillna(0).tolist()
        for t in (first, second)
    )
    assert old != new
    assert sorted(old) == sorted(new)
    assert len(second.read("test")) == 100


def test_splits_are_averaged_and_held_out_tables_kept_apart(folder, monkeypatch, capsys):
    errors = {"a.0": 0.1, "a.1": 0.4, "b.0": 0.45, "b.1": 0.45}
    monkeypatch.setitem(accuracy.OURS, "ml4", lambda task: Outcome(errors[task.key], 1, 1))
    accuracy.main([str(folder), "--splits", "2", "--held-out", "b"])
    printed = capsys.readouterr().out
    assert "| made, tuned on (1) | 0.400 |" in printed
    assert "| made, held out (1) | 0.900 |" in printed
    assert "| All (2) | **0.600** (0.003 to 103.6" in printed


def test_a_second_blend_needs_no_fit(folder, monkeypatch, capsys):
    arguments = [str(folder), "--only", "a", "--splits", "1", "--members", "{LR: [], KERNEL: []}"]
    members.main(arguments)
    alone = capsys.readouterr().out
    monkeypatch.delattr(members, "fit_member")
    members.main([*arguments, "--blends", "LR+KERNEL"])
    assert capsys.readouterr().out.removeprefix(alone).startswith("| LR+KERNEL | 0.")


def test_a_missed_target_is_marked():
    found = [
        *(Figure.speed_up("", "", "", ratio, 10) for ratio in (10, 9.9)),
        *(Figure.cost("", ours, 1, "", 2) for ours in (2, 2.1)),
        *(Figure.limit("", ours, 1e-6) for ours in (0, float("nan"))),
        *(Figure.exactly("", ours, "1") for ours in ("1", "2")),
    ]
    assert [figure.met for figure in found] == ["yes", "**no**"] * 4


@pytest.mark.parametrize(
    ("alone", "gap"),
    [({"prediction": "a", "proba_a": 0.75}, 0.25), ({"prediction": "b", "proba_a": 0.5}, inf)],
)
def test_a_row_that_differs_from_its_batch_is_found(alone, gap):
    model = SimpleNamespace(
        recipe=SimpleNamespace(classes=("a", "b")),
        score=lambda rows: pd.DataFrame({"prediction": "a", "proba_a": 0.5}, rows.index),
        predict_one=lambda record: alone,
    )
    assert disagreement(model, pd.DataFrame({"x": [1, 2]}, [7, 3])) == gap


def test_trials_take_turns_and_long_ones_run_once():
    results = iter([5, 9, 3, 8, 4, 7, 6, 9, 5, 9, 2, 1])
    assert timing.least(results.__next__, results.__next__) == [3, 7]
    assert timing.least(results.__next__, patience=0) == [2]


def test_a_command_is_charged_its_own_memory_and_imports(tmp_path, monkeypatch):
    assert cost(tmp_path, *ML4, "--help").gigabytes < timing.peak_gigabytes() / 2
    monkeypatch.setattr(commands, "ML_LIBRARIES", {"click", "sklearn"})
    assert commands.ml_imports(tmp_path, *ML4, "--help") == {"click"}


def test_a_repeated_file_has_the_rows_asked_for(tmp_path):
    write_repeated(pd.DataFrame({"x": [1, 2, 3]}), tmp_path / "long.csv", 7)
    assert sorted(pd.read_csv(tmp_path / "long.csv")["x"]) == [1, 1, 1, 2, 2, 3, 3]
