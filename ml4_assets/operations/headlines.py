"""What a newcomer should read first about a stored asset, in sentences."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from ml4_assets.errors import quoted
from ml4_assets.evaluation.headline import headline_metric
from ml4_assets.operations.experiment import CHAMPION, MEASURES, PREDICTOR, RAW, Experiment
from ml4_assets.operations.home import config_path
from ml4_assets.operations.source.scanned import ScannedSource
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import Finding, Manifest

_MOST_FIGURES, _RECENT_WINDOWS = 4, 100


def headlines(experiment: Experiment, file: AssetFile, artifact: Artifact) -> dict[str, str]:
    """Return a sentence for each label. An empty window repeats the last real figures."""
    manifest, lines = artifact.manifest, {}
    for other, finding in worst_failures(experiment, file.asset):
        if other != file:
            verb = "failed" if finding.blocks else "warned"
            lines[f"{finding.name} {verb}"] = f"In {other.partition}: {finding.message}"
    if manifest.skipped:
        lines["skipped"] = manifest.skipped
        for last, found in experiment.built(file.asset) if file.partition != WHOLE else ():
            lines["last built"] = f"{last.partition}: {_figures(found) or f'{found.n_rows:,} rows'}"
            break
        return lines
    if file.asset in (MEASURES, PREDICTOR, CHAMPION):
        value = artifact.value()
        measures = value if file.asset == MEASURES else value.measures
        lines["holdout"] = _holdout(measures)
        if file.asset == CHAMPION:
            lines["forward"] = _forward(experiment, measures["eval_metric"])
            lines["model"] = _champion(experiment, manifest)
    if (until := manifest.facts.get("learned_until")) is not None:
        dated = experiment.cfg.is_dated
        lines["learned_until"] = (
            _moment(datetime.fromtimestamp(until, UTC)) if dated else f"{until:g}"
        )
    if file.asset == RAW:
        lines["roles"] = _roles(experiment)
        lines["left out"] = " ".join(ScannedSource(experiment).left_out())
    unjudged = [f"{f.name}: {f.message}" for f in manifest.findings if f.passed is None]
    lines["checks not run"] = " ".join(unjudged)
    return {label: line for label, line in lines.items() if line}


def worst_failures(experiment: Experiment, asset: str) -> list[tuple[AssetFile, Finding]]:
    """Return for each check that some recent window fails the worst such, and then the newest."""
    failures = [
        (file, finding)
        for file in experiment.judged(asset)[-_RECENT_WINDOWS:]
        if (verdicts := file.verdicts())
        for finding in verdicts.findings
        if finding.failed
    ]
    failures.sort(key=lambda failure: failure[1].blocks)
    return list({finding.name: (file, finding) for file, finding in failures}.values())


def _holdout(measures: Mapping[str, Any]) -> str:
    holdout = measures["holdout"]
    name = headline_metric(measures, holdout)
    span = measures["intervals"].get(name)
    interval = f" (95% interval {span['low']:.3g} to {span['high']:.3g})" if span else ""
    return (
        f"{name} {holdout[name]:.3g}{interval} on {holdout['n_rows']:,} rows held out from "
        f"training. A constant prediction gets {measures['baseline'][name]:.3g}."
    )


def _forward(experiment: Experiment, metric: str) -> str:
    """Tell how the newest window that has final labels was scored, whichever model did it."""
    if not experiment.data_windows:
        return "Not measured: it needs operations.partition."
    for file, found in experiment.built(experiment.forward):
        if (figure := found.facts.get(f"forward.{metric}")) is not None:
            warned = [finding.name for finding in found.findings if finding.failed]
            return (
                f"{metric} {figure:.3g} on the {found.facts['forward.n_rows']:,} labelled rows of "
                f"{file.partition}, scored beforehand by the model of {found.facts['model']}."
            ) + f" {' and '.join(warned)} warned." * bool(warned)
    return "No later window has final labels yet."


def _champion(experiment: Experiment, champion: Manifest) -> str:
    which = "Trained on all rows" if champion.window == WHOLE else f"The model of {champion.window}"
    how = "chosen by hand" if experiment.holds_champion() else "champion"
    since = datetime.fromisoformat(champion.facts.get("since") or champion.created.isoformat())
    return f"{which}, {how} since {_moment(since)} UTC: {champion.model_id}."


def _figures(manifest: Manifest) -> str:
    facts = manifest.facts.items()
    figures = [f"{name} {fact:.3g}" for name, fact in facts if "." in name and type(fact) is float]
    return ", ".join(figures[:_MOST_FIGURES])


def _roles(experiment: Experiment) -> str:
    data = experiment.cfg.data.model_dump()
    roles = [
        f"{role}: {quoted(names)}" for role, names in data.items() if names and type(names) is list
    ]
    where = config_path(experiment.home, experiment.name)
    return (
        f"{data['problem_type']} target {data['target_column']!r}; {'; '.join(roles)}. See {where}."
    )


def _moment(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M")
