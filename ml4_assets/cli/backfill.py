"""`ml4 backfill`."""

from pathlib import Path

import click

from ml4_assets.cli.driver import DEFAULT_JOBS, bring_up_to_date
from ml4_assets.cli.options import home_option
from ml4_assets.cli.summary import summarise
from ml4_assets.operations.building.schedule import Scope
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.windows import parse_key


@click.command()
@click.argument("name")
@click.option("--from", "first", metavar="KEY", help="The first partition, such as 2013-03.")
@click.option(
    "--to", "last", metavar="KEY", help="The last partition. Default: the last with rows."
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    default=DEFAULT_JOBS,
    show_default=True,
    help="Runs at a time. They share the cores, and each holds its rows in memory.",
)
@home_option
def command(name: str, first: str | None, last: str | None, jobs: int, home: Path) -> None:
    """Build the partitions that are missing or stale. If it is stopped, run it again."""
    experiment = Experiment.named(home, name)
    windows = experiment.data_windows
    first, last = first and parse_key(windows, first), last and parse_key(windows, last, end=True)
    scope = bring_up_to_date(experiment, lambda state: Scope.between(state, first, last), jobs)
    summarise(experiment, scope)
