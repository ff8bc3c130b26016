"""What a user reads when a run ends."""

from collections import Counter
from collections.abc import Iterator

import click

from ml4_assets.errors import quoted
from ml4_assets.evaluation.headline import stricter_lines
from ml4_assets.operations.building.schedule import Scope
from ml4_assets.operations.champion import why_no_champion
from ml4_assets.operations.experiment import CHAMPION, MEASURES, PREDICTOR, Experiment
from ml4_assets.operations.redaction import redact
from ml4_assets.splits.holdout import rows_left_out
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import Manifest

_SHOWN = {
    "binary": ("roc_auc", "log_loss"),
    "multiclass": ("log_loss", "accuracy"),
    "regression": ("rmse", "mae", "r2"),
}
_MOST_WARNINGS = 8


def summarise(experiment: Experiment, scope: Scope) -> None:
    files = [
        experiment.file(asset, key)
        for job, assets in experiment.jobs.items()
        for key in scope.partitions(experiment, job)
        for asset in assets
    ]
    built = {file: found for file in files if (found := file.usable())}
    measured = [
        file for file, found in built.items() if file.asset == MEASURES and not found.skipped
    ]
    lines = ["", *(_model(measured[-1]) if measured else _no_model(built))]
    if measured and (trained := experiment.file(PREDICTOR, measured[-1].partition).usable()):
        lines.append(f"Model id: {trained.model_id}")
    lines += _checks(built)
    champion = experiment.file(CHAMPION).usable()
    if champion is None or champion.skipped:
        lines.append(f"Champion: none. {why_no_champion(experiment)}")
    else:
        file = experiment.file(PREDICTOR, champion.inputs["model"])
        newest = (found := file.usable()) and found.build_key == champion.inputs[PREDICTOR]
        which = "this model" if newest else "an earlier model"
        if file.partition != WHOLE:
            which = f"{'the' if newest else 'an earlier'} model of {file.partition}"
        by_hand = ", chosen by hand" * experiment.holds_champion()
        lines.append(f"Champion: {which}{by_hand}. Its id is {experiment.champion_id()}.")
        data = "" if experiment.cfg.question.is_asked else " DATA"
        lines.append(f"Score with `ml4 predict {experiment.name}{data} -o scores.csv`.")
    click.echo(redact("\n".join(lines)))


def _model(file: AssetFile) -> Iterator[str]:
    measures = file.load().value()
    holdout, split = measures["holdout"], measures["split"]
    window = "" if file.partition == WHOLE else f" at {file.partition}"
    yield (
        f"{file.experiment}{window}: {measures['problem_type']}, "
        f"{measures['feature_engineering']['n_features']} features"
    )
    yield f"Holdout ({split['policy']}): {holdout['n_rows']:,} rows, {split['n_train']:,} to train"
    for name in dict.fromkeys([measures["eval_metric"], *_SHOWN[measures["problem_type"]], "cost"]):
        if name in holdout:
            span = measures["intervals"].get(name)
            interval = f"95% interval {span['low']:.4g} to {span['high']:.4g}, " if span else ""
            baseline = measures["baseline"][name]
            yield f"  {name:<9} {holdout[name]:<9.4g} ({interval}baseline {baseline:.4g})"
    yield from (f"  {line}." for line in stricter_lines(measures))
    if split["left_out"]:
        yield rows_left_out(split["left_out"])
    if strongest := [name for name, rise in measures["importance"].items() if rise > 0][:5]:
        yield f"Matters most: {quoted(strongest)}"
    if cut_short := measures["bag"]["cut_short"]:
        yield f"The time limit ran out: {'; '.join(cut_short)}."


def _no_model(built: dict[AssetFile, Manifest]) -> list[str]:
    reasons = [found.skipped for file, found in built.items() if file.asset == MEASURES]
    return [f"No model was trained. {reasons[-1] if reasons else ''}"]


def _checks(built: dict[AssetFile, Manifest]) -> Iterator[str]:
    findings = [(file, finding) for file, found in built.items() for finding in found.findings]
    warnings = [(file, finding) for file, finding in findings if finding.failed]
    outcomes = Counter(finding.passed for _, finding in findings)
    not_run = f", {outcomes[None]} not run" if outcomes[None] else ""
    yield f"Checks: {outcomes[True]} passed, {len(warnings)} with a warning{not_run}"
    for file, finding in warnings[-_MOST_WARNINGS:]:
        yield f"  {finding.name}, on {file}: {finding.message}"
    if len(warnings) > _MOST_WARNINGS:
        yield f'  For all: ml4 sql "FROM {file.experiment}.checks WHERE NOT passed"'
