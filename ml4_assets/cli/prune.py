"""`ml4 prune`."""

import click

from ml4_assets.cli.driver import exclusive
from ml4_assets.cli.options import of_experiment
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.pruning import leftover_files, old_models, prunable


@click.command()
@of_experiment
@click.option("--keep", type=click.IntRange(1), default=3, help="The newest to keep. Default: 3.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
def command(experiment: Experiment, keep: int, dry_run: bool) -> None:
    """Remove old fitted models. The champion stays, and so does any model that a score cites."""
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
