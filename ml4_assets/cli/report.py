"""`ml4 report`."""

from pathlib import Path

import click

from ml4_assets.cli.options import home_option
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.report.page import page
from ml4_assets.store.disk import write_text


@click.command()
@click.argument("name")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="An .html file. Default: reports/NAME.html in the home.",
)
@click.option(
    "--model", "key", metavar="KEY", help="This model (an id or a window), not the champion."
)
@home_option
def command(name: str, output: Path | None, key: str | None, home: Path) -> None:
    """Write one self-contained HTML page: the live model, how good it is, and why."""
    experiment = Experiment.named(home, name)
    path = output or home / "reports" / f"{experiment.name}.html"
    if path.suffix.lower() not in (".html", ".htm"):  # a slip must not replace a data file
        raise InputError(f"{path} is no name for a web page. End it in .html.")
    write_text(path, page(experiment, key))
    click.echo(path)
