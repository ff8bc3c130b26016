"""`ml4 run`."""

from pathlib import Path
from typing import Any, get_args

import click

from ml4_assets.cli.driver import bring_up_to_date
from ml4_assets.cli.messages import relayed_warnings, say
from ml4_assets.cli.options import home_option, table_options
from ml4_assets.cli.summary import summarise
from ml4_assets.config.operations import Cadence
from ml4_assets.config.presets import PRESETS
from ml4_assets.errors import quoted
from ml4_assets.operations.building.schedule import Scope
from ml4_assets.operations.creation import Request, open_experiment
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.home import config_path


@click.command()
@click.argument("data", metavar="DATA|NAME")
@click.option("--target", metavar="COL", help="The column to predict.")
@click.option("--time", metavar="COL", help="Validate on rows later than those trained on.")
@click.option(
    "--group", metavar="COL", help="Keep rows that share a value on one side of every split."
)
@click.option("--for-each", metavar="TABLE", help="Ask a question of each row of this table.")
@click.option(
    "--predict", metavar="WHAT", help='Such as "sum(sales.amount)" or "count(sales) = 0".'
)
@click.option("--over", metavar="SPAN", help="How far ahead the question reaches, such as 28d.")
@click.option("--every", metavar="SPAN", help="How often it is asked. Default: as --over.")
@click.option(
    "--active-within", metavar="SPAN", help="Ask only of those with an event this recent."
)
@click.option("--drop", metavar="COL", multiple=True, help="Never learn from this column.")
@click.option("--partition", type=click.Choice(get_args(Cadence)), help="Cut the rows by --time.")
@click.option("--preset", type=click.Choice(list(PRESETS)), help="Start from these settings.")
@click.option(
    "--time-limit", type=click.FloatRange(0, min_open=True), metavar="S", help="Seconds to train."
)
@click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    help="Any setting: split.label_delay=30d.",
)
@click.option(
    "--as-of", metavar="WHEN", help="When the labels were exported. Saved; `now` clears it."
)
@click.option(
    "--name", metavar="NAME", help="The experiment's name. Default: TABLE, or DATA's stem."
)
@table_options
@home_option
def command(data: str, home: Path, **flags: Any) -> None:
    """Train on DATA, or run the saved experiment NAME.

    DATA is a file, a folder, a glob, or env:VARIABLE for the variable with a database's URL.

    Column roles are inferred once and saved in experiments/NAME.yaml, for you to edit. Only what
    is missing or stale is built. With partitions, that is the newest one and what it needs.
    """
    run(start(home, Request(data, **flags)))


def start(home: Path, request: Request) -> Experiment:
    with relayed_warnings():
        experiment, changes = open_experiment(home, request)
    if changes:
        say(f"Wrote {config_path(home, experiment.name)}")
        for role, names in changes.get("data", {}).items():
            if names and isinstance(names, list):
                say(f"  {role}: {quoted(names)}")
        for name in changes.get("related", {}).get("tables", ()):
            table = experiment.cfg.related.tables[name]
            say(f"  table {name!r}: {table.model_dump(mode='json', exclude_defaults=True)}")
    return experiment


def run(experiment: Experiment) -> None:
    if as_of := experiment.cfg.operations.as_of:
        say(f"Note: labels are taken as of {as_of}. `--as-of now` clears that.")
    scope = bring_up_to_date(experiment, lambda state: Scope.between(state, state.source.newest()))
    summarise(experiment, scope)
