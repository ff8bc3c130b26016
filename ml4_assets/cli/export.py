"""`ml4 export`."""

from pathlib import Path

import click

from ml4_assets.cli.messages import say
from ml4_assets.cli.options import home_option, model_option
from ml4_assets.operations.champion import chosen_model
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.scoring.current import current_model
from ml4_assets.serving.export import export
from ml4_assets.serving.supply import ModelFile, model_file


@click.command()
@click.argument("name", metavar="NAME|FILE.ml4")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@model_option
@home_option
def command(name: str, folder: Path, key: str | None, home: Path) -> None:
    """Write an MLflow model folder that scores with few libraries, and a Dockerfile to serve it."""
    if path := model_file(name):
        if key:
            raise click.UsageError("--model chooses among an experiment's models. Leave it out.")
        saved = ModelFile(path).load()
        model, identity = saved.model, saved.model_id
    else:
        stored = chosen_model(experiment := Experiment.named(home, name), key)
        model, identity = current_model(stored, experiment), stored.manifest.model_id
    needed = export(model, identity, folder)
    say(f"Exported the model {identity} to {folder}. It needs {', '.join(needed)}.")
