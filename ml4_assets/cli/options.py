"""The options that commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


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
model_option = click.option(
    "--model", "key", metavar="KEY", help="A model's id or partition. Default: the champion."
)


def table_options(command: _Command) -> _Command:
    """Add the options that say what to read where DATA is a database: a file, or `env:VARIABLE`."""
    table = click.option("--table", metavar="NAME", help="The table, if DATA is a database.")
    query = click.option("--query", metavar="SQL", help="A SELECT to run on it instead.")
    return table(query(command))
