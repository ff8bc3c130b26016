"""One HTML page about an experiment, which loads nothing and runs nothing."""

from collections import defaultdict
from datetime import UTC, datetime
from importlib.resources import files

import jinja2
import pandas as pd

from ml4_assets.errors import InputError
from ml4_assets.evaluation import plots
from ml4_assets.evaluation.charts import figure_of
from ml4_assets.model.metrics import metric_name
from ml4_assets.operations.building.build_keys import code_version
from ml4_assets.operations.building.state import STAGE
from ml4_assets.operations.experiment import (
    CHAMPION,
    CLEANED,
    MEASURES,
    PREDICTIONS,
    RAW,
    Experiment,
)
from ml4_assets.operations.redaction import redact
from ml4_assets.report.pictures import drift_of
from ml4_assets.report.subject import subject_of
from ml4_assets.splits.left_out import rows_left_out
from ml4_assets.store.manifest import Finding, Manifest
from ml4_assets.store.slot import WHOLE, Slot

_Checks = dict[str, list[tuple[Slot, Finding]]]


def page(experiment: Experiment, key: str | None = None) -> str:
    """Describe the champion, or the model of the window ``key``, and every partition's record."""
    subject, checks = subject_of(experiment, key), _checks(experiment)
    if not checks:
        raise InputError(f"{experiment.name} has not been run. Run `ml4 run {experiment.name}`.")
    metric = subject.measures["eval_metric"] if subject else metric_name(experiment.cfg)
    scored = _built(experiment, PREDICTIONS)
    trend = _trend(_built(experiment, MEASURES), scored, metric)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["figure"] = lambda value: "" if pd.isna(value) else figure_of(value)
    environment.filters["rows_left_out"] = rows_left_out
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    text = environment.from_string(template).render(
        experiment=experiment,
        subject=subject,
        metric=metric,
        trend=trend,
        trend_pictures=_trend_pictures(experiment, trend, scored, metric),
        checks=checks,
        troubles=[pair for pairs in checks.values() for pair in pairs if not pair[1].passed],
        whole=WHOLE,
        version=code_version(),
        written=datetime.now(UTC),
    )
    return redact(text)


def _checks(experiment: Experiment) -> _Checks:
    """Gather the newest verdicts by check, those on assets that were refused included."""
    checks: _Checks = defaultdict(list)
    for asset in (RAW, CLEANED, *STAGE, PREDICTIONS, CHAMPION):
        pattern = experiment.slot(asset, "*").verdicts_path
        for path in sorted(pattern.parent.glob(pattern.name)):
            slot = experiment.slot(asset, path.stem.removeprefix(f"{asset}."))
            for finding in verdicts.findings if (verdicts := slot.verdicts()) else ():
                checks[finding.name].append((slot, finding))
    return checks


def _built(experiment: Experiment, asset: str) -> dict[str, Manifest]:
    built = experiment.built(asset)
    return {slot.partition: found for slot, found in built if slot.partition != WHOLE}


def _trend(measured: dict[str, Manifest], scored: dict[str, Manifest], metric: str) -> pd.DataFrame:
    def facts(built: dict[str, Manifest], name: str) -> pd.Series:
        return pd.Series({key: found.facts.get(name) for key, found in built.items()}, dtype=float)

    columns = {
        "holdout": facts(measured, f"holdout.{metric}"),
        "forward": facts(scored, f"forward.{metric}"),
        "n_rows": facts(scored, "forward.n_rows"),
        "drift": facts(scored, "drift"),
    }
    return pd.DataFrame(columns).sort_index()


def _trend_pictures(
    experiment: Experiment, trend: pd.DataFrame, scored: dict[str, Manifest], metric: str
) -> plots.Pictures:
    note = "Holdout: the window's own model. Forward: an earlier one, on rows it never saw."
    pictures = plots.of_trend(metric, note, trend[["holdout", "forward"]])
    note = "The stability index, weighted by importance. The dashed line is the limit."
    pictures |= plots.of_trend("Drift", note, trend[["drift"]], experiment.cfg.checks.max_drift)
    if newest := max(scored, default=None):
        pictures |= drift_of(newest, scored[newest], experiment.cfg)
    return pictures
