"""One HTML page about an experiment, which loads nothing and runs nothing."""

from datetime import UTC, datetime
from importlib.resources import files

import jinja2
import pandas as pd
from markupsafe import Markup

from ml4_assets.errors import InputError
from ml4_assets.evaluation.headline import stricter_lines
from ml4_assets.model.metrics import metric_name
from ml4_assets.notebook import figure_of
from ml4_assets.operations.building.build_keys import code_version
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.models.comparison import stored_comparisons
from ml4_assets.operations.models.keeping import stored_models
from ml4_assets.operations.redaction import redact
from ml4_assets.report import plots, timeline
from ml4_assets.report.pictures import window_name
from ml4_assets.report.subject import subject_of
from ml4_assets.splits.holdout import rows_left_out

_MOST_COMPARISONS = 3


def page(experiment: Experiment, key: str | None = None) -> str:
    """Describe the champion, or the model that ``key`` names, and every window's record."""
    subject, checks = subject_of(experiment, key), timeline.all_checks(experiment)
    if not checks:
        raise InputError(f"{experiment.name} has not been run. Run `ml4 run {experiment.name}`.")
    metric = subject.measures["eval_metric"] if subject else metric_name(experiment.cfg)
    windows, operations = timeline.windows(experiment, checks, metric), experiment.cfg.operations

    def when(key: str, asset: str) -> str:
        trains = experiment.assets[asset].windows == "training"
        cadence = operations.training_cadence if trains else operations.partition
        return window_name(key, cadence)

    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_masked,
    )
    environment.filters |= {
        "figure": lambda value: "" if pd.isna(value) else figure_of(value),
        "percent": "{:.0%}".format,
        "day": lambda moment: f"{moment.day} {moment:%B %Y}",
        "when": when,
        "rows_left_out": rows_left_out,
    }
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        style=Markup(files(__package__).joinpath("page.css").read_text(encoding="utf-8")),
        experiment=experiment,
        subject=subject,
        metric=metric,
        plots=plots,
        windows=windows,
        trends=timeline.trends(experiment, windows, metric),
        checks=checks,
        stricter=list(stricter_lines(subject.measures)) if subject else [],
        models=stored_models(experiment).to_dict("records"),
        comparisons=stored_comparisons(experiment)[:_MOST_COMPARISONS],
        version=code_version(),
        written=datetime.now(UTC),
    )


def _masked(value: object) -> object:
    """Mask whatever the template prints. Markup is ours, and its names are masked already."""
    return value if isinstance(value, Markup) else redact(str(value))
