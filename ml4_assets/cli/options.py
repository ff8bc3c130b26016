"""The options that commands share."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]
FILE = click.Path(dir_okay=False, path_type=Path)


def _home(context: click.Context, _: click.Parameter, given: str | None) -> Path:
    path = Path(given or context.obj or os.environ.get("ML4_HOME") or ".").expanduser().resolve()
    if path.is_file():
        raise click.BadParameter(f"{path} is a file. Name a folder.")
    return path


home_option = click.option(
    "--home",
    metavar="DIR",
    callback=_home,
    help="The folder with the experiments and the store. Default: ML4_HOME, else here.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
model_option = click.option(
    "--model", "key", metavar="KEY", help="A model's id or partition. Default: the champion."
)


def table_options(command: Command) -> Command:
    """Add the options that say what to read where DATA is a database: a file, or `env:VARIABLE`."""

    @click.option("--table", metavar="NAME", help="The table, if DATA is a database.")
    @click.option("--query", metavar="SQL", help="A SELECT to run on it instead.")
    @wraps(command)
    def checked(**given: Any) -> None:
        if (given["table"] or given["query"]) and not given["data"]:
            raise click.UsageError("--table and --query say what to read from DATA. Give it too.")
        command(**given)

    return checked


def of_experiment(command: Command) -> Command:
    """Take NAME and --home, and hand the command the experiment that they name."""

    @click.argument("name")
    @home_option
    @wraps(command)
    def opened(name: str, home: Path, **given: Any) -> None:
        from ml4_assets.operations.experiment import Experiment  # an exported server has no home

        command(experiment=Experiment.named(home, name), **given)

    return opened
