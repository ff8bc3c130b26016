"""`ml4 promote`."""

import click

from ml4_assets.cli.driver import exclusive, run_task
from ml4_assets.cli.options import of_experiment
from ml4_assets.errors import Ml4Error
from ml4_assets.operations.building.schedule import Task
from ml4_assets.operations.champion import chosen_model
from ml4_assets.operations.experiment import CHAMPION, Experiment
from ml4_assets.operations.models.promotion import promote
from ml4_assets.store.asset_file import WHOLE


@click.command()
@of_experiment
@click.argument("key", required=False)
@click.option("--unpin", is_flag=True, help="Let the newest good model be the champion again.")
def command(experiment: Experiment, key: str | None, unpin: bool) -> None:
    """Make a model the champion. KEY is its id, or its partition (without partitions, `all`).

    It stays so until --unpin. A challenger that was refused is not pinned: a later model may
    replace it as usual.
    """
    if unpin == (key is not None):
        raise click.UsageError("Give either a KEY or --unpin.")
    with exclusive(experiment):
        if unpin:
            experiment.pin.unlink(missing_ok=True)
        else:
            promote(experiment, chosen_model(experiment, key))
        # The run puts the change on Dagster's record, and after --unpin makes it.
        faults = run_task(experiment, Task("promote", WHOLE, (CHAMPION,))).faults
    if faults:
        raise Ml4Error(faults[0].message)
    champion = experiment.file(CHAMPION).require()
    state = "pinned" if experiment.holds_champion() else "not pinned"
    which = f"the model of {champion.inputs.get('model')}, {state}: {experiment.champion_id()}"
    click.echo(champion.skipped or f"The champion is {which}.")
    for finding in (found for found in champion.findings if found.failed):
        click.echo(finding.message)
