"""`ml4 predict`."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import pandas as pd

from ml4_assets.cli.options import home_option
from ml4_assets.cli.output import write_csv, write_table
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.ingest.reader import find_files, read_batches
from ml4_assets.model import Model
from ml4_assets.pipeline.operations.champion import chosen_slot, load_model
from ml4_assets.pipeline.operations.experiment import Experiment
from ml4_assets.pipeline.operations.redaction import redact


@click.command()
@click.argument("name")
@click.argument("data")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .csv or .parquet file. Default: CSV on standard output.",
)
@click.option("--keep", multiple=True, metavar="COL", help="Copy this column to the output.")
@click.option("--model", "key", metavar="KEY", help="Use this partition's model, not the champion.")
@click.option("--history", metavar="DATA", help="Rows since training, for a model's look-backs.")
@home_option
def command(
    name: str,
    data: str,
    output: Path | None,
    keep: Sequence[str],
    key: str | None,
    history: str | None,
    home: Path,
) -> None:
    """Score the rows of DATA, in their order."""
    experiment = Experiment.named(home, name)
    inputs = [file for source in (data, history) if source for file in find_files(source)]
    if output and output.resolve() in {file.resolve() for file in inputs}:
        raise InputError(f"{output} is also the input. Write the scores to another file.")
    slot = chosen_slot(experiment, key)
    model = load_model(slot)
    # How files are read can be corrected in the YAML file without training again.
    reading = {"source": experiment.cfg.source, "checks": experiment.cfg.checks}
    cfg = model.config.model_copy(update=reading)
    with warnings.catch_warnings(record=True) as notes:
        if history:
            model = model.with_history(pd.concat(read_batches(history, cfg)))
        batches = _scored(model, data, cfg, list(dict.fromkeys(keep)))
        n_rows = write_table(batches, output) if output else write_csv(batches, sys.stdout.buffer)
    for note in notes:
        click.echo(f"Warning: {redact(str(note.message))}", err=True)
    click.echo(
        f"Scored {n_rows:,} rows with {slot}" + (f" into {output}." if output else "."), err=True
    )


def _scored(model: Model, data: str, cfg: Ml4Config, keep: list[str]) -> Iterator[pd.DataFrame]:
    batches = read_batches(data, cfg)
    if model.reads_history:  # a row's lags may come from anywhere in the file
        batches = iter([pd.concat(batches)])
    for batch in batches:
        if missing := [name for name in keep if name not in batch]:
            raise InputError.missing_columns(missing, batch.columns)
        scores = model.score(batch)
        if taken := [name for name in keep if name in scores]:
            raise InputError(f"{quoted(taken)} is a column of the output. Rename it to keep it.")
        yield pd.concat([batch[keep], scores], axis=1)
