"""`ml4 predict`."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
import numpy as np
import pandas as pd

from ml4_assets.cli.messages import relayed_warnings
from ml4_assets.cli.options import home_option, model_option, table_options
from ml4_assets.cli.output import write_csv, write_into, write_table
from ml4_assets.config import Ml4Config
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError, Ml4Warning, quoted
from ml4_assets.evaluation.drift import drift
from ml4_assets.model import Model
from ml4_assets.operations.champion import chosen_model
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.scoring.current import newest_tables, restored, with_stored_history
from ml4_assets.operations.scoring.issued_scores import note_scores
from ml4_assets.operations.scoring.reasons import top_reasons
from ml4_assets.operations.source.row_ids import given_ids
from ml4_assets.operations.source.tables import table_location
from ml4_assets.operations.windows import now
from ml4_assets.planning.related.question import DATE, Question
from ml4_assets.sources.databases.database import Database
from ml4_assets.sources.files import find_files
from ml4_assets.sources.opening import open_source
from ml4_assets.sources.reader import read_batches
from ml4_assets.store.disk import WriteError
from ml4_assets.store.record import ScoreWriter

_DRIFT_ROWS = 20_000

Pairs = Iterator[tuple[pd.DataFrame, pd.DataFrame]]
"""Each batch with its scores."""


def _levels(_: click.Context, __: click.Parameter, given: str | None) -> list[float] | None:
    return None if given is None else [click.FLOAT(part) for part in given.split(",")]


@click.command()
@click.argument("name")
@click.argument("data", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .csv or .parquet file. Default: CSV on standard output.",
)
@click.option(
    "--into", metavar="TABLE", help="Write to this table of DATA's or the source's database."
)
@click.option("--append", is_flag=True, help="With --into, keep the scores that the table has.")
@click.option("--keep", multiple=True, metavar="COL", help="Copy this column to the output.")
@click.option(
    "--reasons", type=click.IntRange(1), metavar="K", help="Add each row's top K reasons."
)
@click.option("--uncertainty", is_flag=True, help="Add an interval, or the plausible classes.")
@click.option(
    "--quantiles", metavar="P,P...", callback=_levels, help="Add these quantiles: 0.1,0.5,0.9."
)
@model_option
@click.option("--history", metavar="DATA", help="Rows since training, for a model's look-backs.")
@click.option("--no-record", is_flag=True, help="Keep these scores off the record.")
@table_options
@home_option
def command(
    name: str,
    data: str | None,
    output: Path | None,
    into: str | None,
    append: bool,
    keep: Sequence[str],
    reasons: int | None,
    uncertainty: bool,
    quantiles: list[float] | None,
    key: str | None,
    history: str | None,
    no_record: bool,
    table: str | None,
    query: str | None,
    home: Path,
) -> None:
    """Score the rows of DATA, in their order. Scores of rows that have an id go on record.

    A question needs no DATA: every active entity is scored, as of the newest event.
    """
    if (into and output) or (append and not into):
        raise click.UsageError("Give either --output, or --into with or without --append.")
    experiment = Experiment.named(home, name)
    if data is None and not experiment.cfg.question.is_asked:
        raise click.UsageError(f"Name the DATA to score: {experiment.name} asks no question.")
    rows = experiment.cfg.source.at(data, table, query) if data else Location()
    database = _database(experiment, rows) if into else None
    paths = [rows.path, history and experiment.cfg.source.at(history).path]
    inputs = [file for path in filter(None, paths) for file in find_files(path)]
    if output and output.resolve() in {file.resolve() for file in inputs}:
        raise InputError(f"{output} is also the input. Write the scores to another file.")
    artifact = chosen_model(experiment, key)
    cfg = (model := restored(artifact, experiment)).config
    ids = [cfg.data.id_column] if cfg.data.id_column else []
    ids = ids or [*cfg.related.links, DATE] * cfg.question.is_asked
    # Without these, the scores could not be joined to their rows.
    keep = [*ids, *keep] if into or not data else keep
    with relayed_warnings(), experiment.record.writer(artifact) as writer:
        if history:
            model = model.with_history(pd.concat(read_batches(history, cfg)))
        tables = newest_tables(model, experiment)
        model = model.with_tables(tables) if model.tables_needed else model
        if data:
            batches = read_batches(rows, cfg, [*model.input_names, *ids, *keep])
        else:
            batches = iter([Question(cfg, tables).newest_rows()])
        if model.reads_history:  # a row's lags may come from anywhere in the file
            batches = iter([whole := pd.concat(batches)])
            model = model if history else with_stored_history(model, experiment, artifact, whole)
        batches = _watched(batches, model)
        pairs = _scored(batches, model, writer.model_id, keep, reasons, uncertainty, quantiles)
        if ids and not no_record:
            pairs = _recorded(pairs, writer, cfg, at_once=not (output or into))
        scores = (scored for _, scored in pairs)
        if database and into:
            n_rows = write_into(scores, database, into, append)
        else:
            n_rows = write_table(scores, output) if output else write_csv(scores, sys.stdout.buffer)
    place = f" into {output or into}." if output or into else "."
    click.echo(f"Scored {n_rows:,} rows with the model {writer.model_id}{place}", err=True)


def _database(experiment: Experiment, rows: Location) -> Database:
    """Return the database that the rows are in, or else the one that the experiment learns from."""
    entities = experiment.cfg.question.for_each
    own = table_location(experiment, entities) if entities else experiment.cfg.source
    for location, start in ((rows, Path()), (own, experiment.home)):
        is_openable = location.path or location.url_env
        if is_openable and isinstance(source := open_source(location, start), Database):
            return source
    raise InputError(
        f"--into needs a database, and neither DATA nor the source of {experiment.name} is one. "
        "Write a file with --output."
    )


def _watched(batches: Iterable[pd.DataFrame], model: Model) -> Iterator[pd.DataFrame]:
    """Warn at the end if a uniform sample of all the rows has drifted from training."""
    rng, sample, lots = np.random.default_rng(0), list[pd.DataFrame](), np.empty(0)
    for batch in batches:
        yield batch
        # Only a row that draws a lower lot than one in the sample can take its place.
        new = rng.random(len(batch))
        entering = new < (lots[-1] if len(lots) == _DRIFT_ROWS else 1)
        drawn = np.argsort(lots := np.append(lots, new[entering]))[:_DRIFT_ROWS]
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            sample, lots = [pd.concat([*sample, batch[entering]]).take(drawn)], lots[drawn]
    if sample and (verdict := drift(model, sample[0])).failed:
        warnings.warn(f"The rows have drifted. {verdict.message}", Ml4Warning, stacklevel=1)


def _scored(
    batches: Iterable[pd.DataFrame],
    model: Model,
    model_id: str,
    keep: Sequence[str],
    reasons: int | None,
    uncertainty: bool,
    quantiles: list[float] | None,
) -> Pairs:
    keep = list(dict.fromkeys(keep))
    for batch in batches:
        if missing := [name for name in keep if name not in batch]:
            raise InputError.missing_columns(missing, batch.columns)
        scores = model.score(batch, uncertainty=uncertainty, quantiles=quantiles)
        scores["model_id"] = model_id
        if reasons:
            scores = pd.concat([scores, top_reasons(model, batch, reasons)], axis=1)
        if taken := [name for name in keep if name in scores]:
            raise InputError(f"{quoted(taken)} is a column of the output. Rename it to keep it.")
        yield batch, pd.concat([batch[keep], scores], axis=1)


def _recorded(pairs: Pairs, writer: ScoreWriter, cfg: Ml4Config, at_once: bool) -> Pairs:
    """Put scores on record before anyone can see them: a batch at a time, or a file's together."""
    moment, name, n_nameless = now(), cfg.data.id_column or DATE, 0
    try:
        for batch, table in pairs:
            ids = given_ids(batch, cfg)
            n_nameless += int(pd.isna(ids).sum())
            note_scores(writer, ids, table.loc[:, "prediction":], cfg, moment=moment)
            if at_once:
                writer.commit()
            yield batch, table
        writer.commit()
    except WriteError as error:
        raise WriteError(f"{error} To score without a record, add --no-record.") from error
    if n_nameless:
        message = f"{n_nameless:,} rows have no {name!r}, so their scores are not on record."
        warnings.warn(message, Ml4Warning, stacklevel=1)
