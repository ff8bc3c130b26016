from ml4_assets.config import Ml4Config
from ml4_assets.operations.creation import Request
from tests.cli.homes import orders


def test_an_ambiguous_first_file_is_settled_from_the_command_line(empty):
    frame = orders(n_rows=100).assign(placed=["03/04/2024", "04/03/2024"] * 50)
    run = ("run", empty.save("orders", frame), "--target", "returned")
    assert "--set data.date_formats=" in empty.ml4(*run, status=2).output
    assert "section.key=VALUE" in empty.ml4(*run, "--set", "date_formats", status=2).output
    formats = 'data.date_formats={placed: "%d/%m/%Y"}'
    empty.ml4(*run, "--set", formats, "--set", "training.models=[LR]")
    assert empty.sql("SELECT min(placed)::DATE FROM orders.cleaned_frame") == [("2024-03-04",)]
    assert empty.experiment.cfg.training.models == ["LR"]


def test_a_second_preset_replaces_the_first_and_no_preset_changes_nothing():
    scorecard = Request("orders", preset="scorecard").laid_over(Ml4Config())
    assert Request("orders").laid_over(scorecard) == scorecard != Ml4Config()
    assert Request("orders", preset="default").laid_over(scorecard) == Ml4Config()
