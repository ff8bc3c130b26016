"""`ml4 evaluate`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from ml4_assets.cli.options import home_option
from ml4_assets.cli.predict import reading_config, relayed_warnings
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, TooFewRowsError
from ml4_assets.evaluation import segments
from ml4_assets.ingest.columns import Ints, Strings
from ml4_assets.ingest.reader import read_batches
from ml4_assets.ingest.values import to_numbers
from ml4_assets.model.files import restore
from ml4_assets.model.metrics import metric_name
from ml4_assets.pipeline.operations import appraisal
from ml4_assets.pipeline.operations.appraisal import Appraisal
from ml4_assets.pipeline.operations.champion import chosen_model, chosen_slot
from ml4_assets.pipeline.operations.experiment import Experiment
from ml4_assets.pipeline.operations.reasons import shown
from ml4_assets.pipeline.operations.sources import with_labels
from ml4_assets.pipeline.operations.survey import Survey
from ml4_assets.store.record import model_id

_MOST_SEGMENTS, _BANDS = 20, 5


@click.command()
@click.argument("name")
@click.argument("data", required=False)
@click.option("--by", metavar="COL", help="Also judge each segment. It need not be a feature.")
@click.option("--top", "k", type=click.IntRange(1), metavar="K", help="Judge the K likeliest rows.")
@click.option("--holdout", is_flag=True, help="Use the holdout even if later rows have labels.")
@click.option("--model", "key", metavar="KEY", help="Judge this model, on DATA or its holdout.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@home_option
def command(
    name: str,
    data: str | None,
    by: str | None,
    k: int | None,
    holdout: bool,
    key: str | None,
    as_json: bool,
    home: Path,
) -> None:
    """Say how good the model is: on DATA, else on later partitions, else on the holdout."""
    if data and holdout:
        raise click.UsageError("Give either DATA or --holdout.")
    experiment = Experiment.named(home, name)
    if data:
        found = _on_file(experiment, data, key, by)
    else:
        found = _on_store(Survey(experiment), key, by, holdout)
    scored, metric = found.scored, metric_name(experiment.cfg)
    spans = scored.intervals()
    metrics = [{"metric": n, "value": v, **spans.get(n, {})} for n, v in scored.metrics().items()]
    tables = {"metrics": pd.DataFrame(metrics), "totals": segments.totals(scored)}
    if k:
        tables["top"] = segments.top(scored, k)
    if by and found.segments is not None:
        names, order = _named(found.segments, by, experiment.cfg)
        tables["segments"] = segments.by_segment(scored.take(order), names[order], metric)
    if not scored.data.classes:
        tables = {n: table.drop(columns="class", errors="ignore") for n, table in tables.items()}
    if as_json:
        document = {"on": found.title, "rows": len(scored.data), "left_out": found.left_out}
        figures = {n: json.loads(table.to_json(orient="records")) for n, table in tables.items()}
        click.echo(json.dumps(document | figures, indent=1))
    else:
        click.echo("\n".join(_lines(experiment.name, found, tables, by)))


def _on_store(survey: Survey, key: str | None, by: str | None, holdout: bool) -> Appraisal:
    experiment = survey.experiment
    newest = survey.contender() or next((slot for slot, _ in survey.predictors()), None)
    if newest is None:
        raise InputError(f"{experiment.name} has no model yet. Run `ml4 run {experiment.name}`.")
    if key:
        return appraisal.on_holdout(survey, chosen_slot(experiment, key).partition, by)
    if not holdout and appraisal.scored_partitions(survey):
        with suppress(TooFewRowsError):
            return appraisal.on_later_partitions(survey, by)
    champion = survey.stored(chosen_slot(experiment, None))
    window = champion.inputs.get("model") if champion else None
    return appraisal.on_holdout(survey, window or newest.partition, by)


def _on_file(experiment: Experiment, data: str, key: str | None, by: str | None) -> Appraisal:
    artifact, window = chosen_model(experiment, key)
    model = restore(artifact.files)
    cfg = reading_config(model, experiment)
    with relayed_warnings():
        frame = pd.concat(read_batches(data, cfg))
        if cfg.target not in frame:
            frame = with_labels(frame, replace(experiment, cfg=cfg))
    title = f"{data}, scored by {model_id(window, artifact.manifest)}"
    found = appraisal.on_file(model, frame, by, title)
    judged = frame.take(found.scored.data.origin)
    if n_learned := appraisal.n_learned(experiment, artifact, judged, cfg):
        click.echo(
            f"Warning: {n_learned:,} of these rows equal rows that the model was trained on. "
            "If they are the same ones, the figures flatter it: use later rows, or --holdout.",
            err=True,
        )
    return found


def _named(cells: pd.Series, by: str, cfg: Ml4Config) -> tuple[Strings, Ints]:
    """Return each row's segment, and an order of the rows in which segments read well."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        cells = cells.dt.strftime("%Y-%m")
    names = pd.Series(shown(by, cells.array, cfg))
    numbers = pd.Series(to_numbers(names.array))
    is_numeric = by not in cfg.data.string_columns() and numbers.count() == names.count()
    if names.nunique() > _MOST_SEGMENTS and is_numeric:
        bands = numbers.groupby(np.ceil(numbers.rank(method="min", pct=True) * _BANDS))
        low, high = (bands.transform(end).map("{:g}".format) for end in ("min", "max"))
        names = (low + " to " + high).where(names.notna())
    elif names.nunique() > _MOST_SEGMENTS and not names.str.fullmatch(r"\d{4}(-\d\d){1,2}").all():
        common = names.isin(names.value_counts().index[:_MOST_SEGMENTS]) | names.isna()
        names = names.where(common, "(other)")
    order = (numbers if is_numeric else names.mask(names == "(other)")).sort_values(kind="stable")
    return names.fillna("(missing)").to_numpy(), order.index.to_numpy()


def _lines(
    name: str, found: Appraisal, tables: dict[str, pd.DataFrame], by: str | None
) -> Iterator[str]:
    yield f"{name}: {len(found.scored.data):,} rows of {found.title}"
    if found.left_out:
        counts = (f"{n:,} {reason.replace('_', ' ')}" for reason, n in found.left_out.items())
        yield f"Rows left out: {', '.join(counts)}"
    headings = {
        "metrics": "Metrics, with 95% intervals",
        "totals": "Totals",
        "top": "The likeliest rows",
        "segments": f"By {by}",
    }
    for title, table in tables.items():
        yield from ("", headings[title], table.map(_cell).to_string(index=False))


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return "".join(c if c.isprintable() else " " for c in str(value))
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
