"""`ml4 explain`."""

from difflib import unified_diff
from pathlib import Path

import click

from ml4_assets.archive import unpack
from ml4_assets.cli.options import FILE, json_option, model_option, of_experiment
from ml4_assets.errors import InputError
from ml4_assets.operations.champion import as_id, chosen_model, load_model
from ml4_assets.operations.experiment import CHAMPION, RECIPE, Experiment
from ml4_assets.operations.windows import parse_key
from ml4_assets.recipe import FeatureRecipe


@click.command()
@of_experiment
@model_option
@click.option("--diff", nargs=2, metavar="KEY KEY", help="Compare two models' recipes.")
@json_option
@click.option("--points", type=FILE, help="Write a scorecard's points table to this CSV file.")
def command(
    experiment: Experiment,
    key: str | None,
    diff: tuple[str, str] | None,
    as_json: bool,
    points: Path | None,
) -> None:
    """Print the champion's recipe: every step, where it runs, and why it is there."""
    show = FeatureRecipe.to_json if as_json else FeatureRecipe.explain
    if points:
        if points.suffix.lower() != ".csv":
            raise InputError(f"The points table is CSV. End the name {points} in .csv.")
        table = unpack(chosen_model(experiment, key).files).points_table(csv=points)
        click.echo(f"Wrote the points of {len(table) - 1:,} bands to {points}.", err=True)
    elif diff:
        old, new = (show(_recipe(experiment, key)).splitlines() for key in diff)
        changes = "\n".join(unified_diff(old, new, *diff, lineterm=""))
        click.echo(changes or "The recipes are equal.")
    else:
        click.echo(show(_recipe(experiment, key) if key else _current(experiment)))


def _recipe(experiment: Experiment, key: str) -> FeatureRecipe:
    if as_id(experiment, key):
        cited: FeatureRecipe = unpack(chosen_model(experiment, key).files).recipe
        return cited
    file = experiment.file(RECIPE, parse_key(experiment.training_windows, key))
    artifact = file.load()
    if artifact.manifest.skipped:
        raise InputError(f"{file} was skipped. {artifact.manifest.skipped}")
    recipe: FeatureRecipe = artifact.value()
    return recipe


def _current(experiment: Experiment) -> FeatureRecipe:
    """Return the champion's recipe, or while there is no champion the newest."""
    champion = experiment.file(CHAMPION)
    if (found := champion.manifest()) and not found.skipped:
        return load_model(champion).recipe
    for newest, _ in experiment.built(RECIPE):
        return _recipe(experiment, newest.partition)
    raise InputError(f"{experiment.name} has no recipe yet. Run `ml4 run {experiment.name}`.")
