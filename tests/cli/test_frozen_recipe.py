from ml4_assets.pipeline import work
from tests.cli.homes import FEBRUARY, MARCH, orders


def graded(month):
    frame = orders(month)
    return frame.assign(returned=frame["returned"].mask(frame.index % 5 == 0, "partly"))


def test_later_windows_refit_the_frozen_plan_under_the_same_checks(empty, monkeypatch):
    planned, plan = [], work.recipe
    monkeypatch.setattr(
        work, "recipe", lambda run, *given: planned.append(len(run.frame)) or plan(run, *given)
    )
    empty.save(2, graded(2).assign(weight=1.5))  # a plan of March's own would use the column
    empty.save(3, graded(3))
    operations = {"partition": "monthly", "frozen_recipe": "2024-02"}
    empty.configure(split={"time_column": "placed"}, operations=operations)
    empty.ml4("run", "orders")
    assert planned == [200]
    empty.ml4("backfill", "orders", "--jobs", 1)
    assert planned == [200]
    assert "equal" in empty.ml4("explain", "orders", "--diff", FEBRUARY, MARCH).stdout
    assert empty.file("holdout_split", MARCH).require().n_rows == 400
    assert "label_blindness" in [f.name for f in empty.file("recipe", MARCH).require().findings]

    empty.save(4, orders(4).replace({"yes": "lost"}))
    assert "Choose a later operations.frozen_recipe" in empty.ml4("run", "orders", status=2).stderr


def test_a_window_that_does_not_exist_cannot_be_frozen(monthly):
    monthly.configure(operations={"frozen_recipe": "2023-06-01"})
    assert "in no partition" in monthly.ml4("run", "orders", status=2).stderr
