"""The tutorial's blocks, run in order on a tenth of the flights and with a cheap model."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import yaml

from tests.cli.homes import CHEAP, Home
from tests.cli.test_related import SETTINGS

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_runs_from_the_first_file_to_segments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        pd,
        "read_parquet",
        lambda path, read=pd.read_parquet: read(path)[:: 10 if "flights" in path.name else 1],
    )
    home, printed = Home(tmp_path), []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
        if language == "python":
            exec(block, {})
        elif language == "yaml":
            Path("experiments/flights.yaml").write_text(block + yaml.safe_dump(CHEAP))
        else:
            for program, *words in map(shlex.split, filter(None, block.splitlines())):
                words += SETTINGS * ("--for-each" in words)
                result = {"cp": shutil.copy, "ml4": home.ml4}[program](*words)
                printed += [result.stdout] if program == "ml4" else []
    assert "set aside to keep training apart from the holdout" in printed[0]
    assert "# a code, though it looks like a number" in Path("experiments/flights.yaml").read_text()
    assert "scores,labels\n200,0\n" in printed
    assert all(word in printed[-4] for word in ("scores issued", "immature", "EWR", "JFK", "LGA"))
    assert pd.read_csv("next_fortnight.csv")["reason_1"].str.contains("flights").any()
    unlabelled = "SELECT DISTINCT partition_key FROM flights.cleaned_frame WHERE late IS NULL"
    assert home.sql(unlabelled) == [("2013-03-01",)]
    given = pd.concat(map(pd.read_csv, ("february.csv", "march.csv")))
    judged = home.sql("SELECT flight_id, model_id FROM flights.predictions")
    assert set(judged) == set(zip(given["flight_id"], given["model_id"], strict=True))
