"""`ml4 prune`."""

from pathlib import Path

import click

from ml4_assets.cli.driver import exclusive
from ml4_assets.cli.options import home_option
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.pruning import leftover_files, old_models, prunable


@click.command()
@click.argument("name")
@click.option(
    "--keep",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    help="How many of the newest to keep.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@home_option
def command(name: str, keep: int, dry_run: bool, home: Path) -> None:
    """Remove old fitted models. The champion stays, and so does any model that a score cites."""
    experiment = Experiment.named(home, name)
    with exclusive(experiment):
        files = prunable(experiment, keep)
        leftovers = [*old_models(experiment, keep, files), *leftover_files(experiment)]
        for item in (*files, *leftovers):
            click.echo(f"{'Would remove' if dry_run else 'Removing'} {item}")
        if dry_run:
            return
        before = sum(path.stat().st_size for path in (*leftovers, *(s.path for s in files)))
        for path in leftovers:
            path.unlink()
        for file in files:
            file.prune()
    freed = before - sum(file.path.stat().st_size for file in files)
    click.echo(f"Freed {freed / 1e6:.1f} MB.")
