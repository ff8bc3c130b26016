"""`ml4 backfill`."""

import click

from ml4_assets.cli.driver import DEFAULT_JOBS, bring_up_to_date
from ml4_assets.cli.options import of_experiment
from ml4_assets.cli.summary import summarise
from ml4_assets.operations.building.schedule import Scope
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.windows import parse_key


@click.command()
@of_experiment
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
def command(experiment: Experiment, first: str | None, last: str | None, jobs: int) -> None:
    """Build the partitions that are missing or stale. If it is stopped, run it again."""
    windows = experiment.data_windows
    first, last = first and parse_key(windows, first), last and parse_key(windows, last, end=True)
    scope = bring_up_to_date(experiment, lambda state: Scope.between(state, first, last), jobs)
    summarise(experiment, scope)
