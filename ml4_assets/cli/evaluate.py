"""`ml4 evaluate`."""

import json
from collections.abc import Iterator

import click
import pandas as pd

from ml4_assets.archive import unpack
from ml4_assets.cli.messages import relayed_warnings, say
from ml4_assets.cli.options import json_option, model_option, of_experiment, table_options
from ml4_assets.cli.output import as_text, records
from ml4_assets.columns.frames import frame_columns
from ml4_assets.config.source import Location
from ml4_assets.evaluation import segments
from ml4_assets.operations.champion import chosen_model, reading_config
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.scoring import evaluation
from ml4_assets.operations.scoring.current import with_newest_tables, with_stored_history
from ml4_assets.operations.scoring.evaluation import Evaluation
from ml4_assets.operations.scoring.reasons import segment_names
from ml4_assets.operations.source.labels import read_labelled
from ml4_assets.splits.holdout import rows_left_out


@click.command()
@of_experiment
@click.argument("data", required=False)
@click.option("--by", metavar="COL", help="Also judge each segment. It need not be a feature.")
@click.option("--top", "k", type=click.IntRange(1), metavar="K", help="Judge the K likeliest rows.")
@click.option("--holdout", is_flag=True, help="Use the holdout even if later rows have labels.")
@model_option
@json_option
@table_options
def command(
    experiment: Experiment,
    data: str | None,
    by: str | None,
    k: int | None,
    holdout: bool,
    key: str | None,
    as_json: bool,
    table: str | None,
    query: str | None,
) -> None:
    """Say how good the model is: on DATA, else on later partitions, else on the holdout."""
    if data and holdout:
        raise click.UsageError("Give either DATA or --holdout.")
    if data:
        found = _on_file(experiment, experiment.cfg.source.at(data, table, query), key, by)
    else:
        found = evaluation.on_store(experiment, key, by, holdout)
    scored, metric = found.scored, found.metric
    spans = scored.intervals()
    metrics = [{"metric": n, "value": v, **spans.get(n, {})} for n, v in scored.metrics().items()]
    tables = {"metrics": pd.DataFrame(metrics), "totals": segments.totals(scored)}
    if k:
        tables["top"] = segments.top(scored, k)
    if by and found.segments is not None:
        names, order = segment_names(found.segments, by, experiment.cfg)
        tables["segments"] = segments.by_segment(scored.take(order), names[order], metric)
    if not scored.data.classes:
        tables = {n: t.drop(columns="class", errors="ignore") for n, t in tables.items()}
    if as_json:
        document = {
            "on": found.title,
            "model_id": found.model_id,
            "rows": len(scored.data),
            "left_out": found.left_out,
        }
        click.echo(json.dumps(document | records(tables), indent=1))
    else:
        click.echo("\n".join(_lines(experiment.name, found, tables, by)))


def _on_file(experiment: Experiment, data: Location, key: str | None, by: str | None) -> Evaluation:
    artifact = chosen_model(experiment, key)
    model = with_newest_tables(unpack(artifact.files), experiment)
    cfg = reading_config(model, experiment)
    with relayed_warnings():
        frame = read_labelled(experiment, data, cfg)
        model.intake.typed(frame_columns(frame, model.input_names))
    model = with_stored_history(model, experiment, artifact, frame)
    found = evaluation.on_file(model, artifact.manifest.model_id, frame, by, str(data))
    judged = frame.take(found.scored.data.origin)
    if n_learned := evaluation.n_learned(experiment, artifact, judged, cfg):
        say(
            f"Warning: {n_learned:,} of these rows equal rows that the model was trained on. "
            "If they are the same ones, the figures flatter it: use later rows, or --holdout."
        )
    return found


def _lines(
    name: str, found: Evaluation, tables: dict[str, pd.DataFrame], by: str | None
) -> Iterator[str]:
    yield f"{name}: {len(found.scored.data):,} rows of {found.title}"
    if found.left_out:
        yield rows_left_out(found.left_out)
    headings = {
        "metrics": "Metrics, with 95% intervals",
        "totals": "Totals",
        "top": "The likeliest rows",
        "segments": f"By {by}",
    }
    for title, table in tables.items():
        yield from ("", headings[title], as_text(table))
