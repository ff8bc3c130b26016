"""`ml4 compare`."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from ml4_assets.archive import unpack
from ml4_assets.cli.messages import relayed_warnings
from ml4_assets.cli.options import home_option, json_option, table_options
from ml4_assets.cli.output import as_text, records
from ml4_assets.errors import InputError
from ml4_assets.operations.champion import chosen_model, reading_config
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.models.comparison import OVERALL, Comparison, compare
from ml4_assets.operations.models.unseen_rows import ComparedModel, NotComparableError, raw_rows
from ml4_assets.operations.redaction import redact
from ml4_assets.operations.source.labels import read_labelled
from ml4_assets.store.models import StoredModel

_Chosen = list[tuple[Experiment, StoredModel]]


@click.command()
@click.argument("names", metavar="A [B]...", nargs=-1, required=True)
@click.option("--by", metavar="COL", help="The column of the segments. Default: A's main input.")
@click.option("--on", "data", metavar="DATA", help="Judge the final models on these labelled rows.")
@json_option
@table_options
@home_option
def command(
    names: tuple[str, ...],
    by: str | None,
    data: str | None,
    as_json: bool,
    table: str | None,
    query: str | None,
    home: Path,
) -> None:
    """Compare each model with A, on rows that none of them learned from.

    Each is an experiment, for its champion, or NAME@MODEL_ID. An experiment alone compares its two
    newest models. The result is kept in the views `comparisons` and `differing_settings`.
    """
    chosen = [_chosen(home, name) for name in names] if names[1:] else _newest(home, names[0])
    models = [
        ComparedModel.of(experiment, stored, final=bool(data)) for experiment, stored in chosen
    ]
    if len({each.name for each in models}) < len(models):
        raise InputError("One model is named twice. `ml4 sql 'FROM NAME.models'` lists the ids.")
    with relayed_warnings():
        if data:
            first = chosen[0][0]
            cfg = reading_config(models[0].model, first)
            frame = read_labelled(first, first.cfg.source.at(data, table, query), cfg)
            found, _ = compare(models, frame.reset_index(drop=True), by or _main_input(chosen))
        else:
            found = _on_stored_rows(models, chosen, by or _main_input(chosen))
    for experiment in {experiment.name: experiment for experiment, _ in chosen}.values():
        found.save(experiment)
    if as_json:
        click.echo(json.dumps(records(vars(found)), indent=1))
    else:
        click.echo(redact("\n".join(_lines(found))))


def _chosen(home: Path, text: str) -> tuple[Experiment, StoredModel]:
    name, _, key = text.partition("@")
    experiment = Experiment.named(home, name)
    identity = chosen_model(experiment, key or None, or_newest=True).manifest.model_id
    if (stored := experiment.models.get(identity)) is None:
        raise NotComparableError(
            f"{experiment.name}@{identity} was pruned, or is from an earlier release, so the rows "
            f"that it learned from are not on record. Run `ml4 run {experiment.name}`, or choose "
            f"from `ml4 sql 'FROM {experiment.name}.models'`."
        )
    return experiment, stored


def _newest(home: Path, name: str) -> _Chosen:
    experiment = Experiment.named(home, name.partition("@")[0])
    if "@" in name or len(two := [*experiment.models.values()][:2]) < 2:
        raise InputError(f"{name} is one model. Name another to compare it with.")
    return [(experiment, stored) for stored in reversed(two)]


def _main_input(chosen: _Chosen) -> str | None:
    """Return the first model's strongest input, of those whose values may be shown."""
    effects = unpack(chosen[0][1].predictor().files).measures.get("effects") or [{}]
    column = effects[0].get("column")
    return column if column in chosen[0][0].cfg.data.declared_columns() else None


def _on_stored_rows(models: list[ComparedModel], chosen: _Chosen, by: str | None) -> Comparison:
    """Try each experiment's rows, the newest model's first: another's may lack a column."""
    newest = sorted(chosen, key=lambda pair: pair[1].manifest.created, reverse=True)
    errors = []
    for experiment in {experiment.name: experiment for experiment, _ in newest}.values():
        try:
            return compare(models, raw_rows(experiment), by)[0]
        except NotComparableError as error:
            errors.append(error)
    raise errors[0]


def _lines(found: Comparison) -> Iterator[str]:
    scores, first = found.scores, found.scores.iloc[0]
    yield (
        f"Against {first['reference']}, in {first['metric']}, on {first['rows']:,} rows that none "
        "of the models learned from"
    )
    figures = ["reference_score", "score", "difference", "low", "high", "verdict"]
    yield from ("", "Overall, with 95% intervals of the difference")
    yield as_text(scores.loc[scores["segment"] == OVERALL, ["model", *figures]])
    if len(segments := scores[scores["segment"] != OVERALL]):
        yield from ("", f"By {first['segment_column']}")
        yield as_text(segments[["model", "segment", "rows", *figures]])
    yield from ("", "No setting differs." if found.settings.empty else "Settings that differ")
    for line in found.settings.itertuples():
        yield f"  {line.model}  {line.setting}: {line.reference_value} -> {line.value}"
