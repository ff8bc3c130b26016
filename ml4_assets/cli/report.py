"""`ml4 report`."""

from pathlib import Path

import click

from ml4_assets.cli.options import FILE, model_option, of_experiment
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.report.page import page
from ml4_assets.store.disk import write_text


@click.command()
@of_experiment
@click.option("-o", "--output", type=FILE, help="Default: reports/NAME.html in the home.")
@model_option
def command(experiment: Experiment, output: Path | None, key: str | None) -> None:
    """Write one self-contained HTML page: the live model, how good it is, and why."""
    path = output or experiment.home / "reports" / f"{experiment.name}.html"
    if path.suffix.lower() not in (".html", ".htm"):  # a slip must not replace a data file
        raise InputError(f"{path} is no name for a web page. End it in .html.")
    write_text(path, page(experiment, key))
    click.echo(path)
