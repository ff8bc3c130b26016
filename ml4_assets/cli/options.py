"""The options that commands share."""

import os
from pathlib import Path

import click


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
