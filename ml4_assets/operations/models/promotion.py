"""Who becomes champion: a new model unless it is clearly worse, or the one that a user names."""

from dataclasses import replace

from ml4_assets.errors import CheckFailedError, InputError
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model.metrics import metric_name
from ml4_assets.operations.building.products import Product
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.champion import why_no_champion
from ml4_assets.operations.experiment import CHAMPION, PREDICTOR, Experiment
from ml4_assets.operations.models.comparison import compare
from ml4_assets.operations.models.keeping import keep
from ml4_assets.operations.models.unseen_rows import (
    ComparedModel,
    NoUnseenRowsError,
    on_one_split,
    raw_rows,
)
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.disk import write_text
from ml4_assets.store.manifest import LIMITS

NAME = "challenger"
# Of the champion's lead over the baseline. On real monthly data the error of the same settings
# swings by a quarter from fit to fit, and the newer predictor has learned from newer rows.
_RETRAIN_MAY_LOSE = 0.5


def next_champion(state: StoreState, inputs: dict[str, str]) -> Product:
    """Return the predictor that ``inputs`` name, unless it is clearly worse than the champion."""
    experiment, file = state.experiment, state.experiment.file(CHAMPION)
    if "model" not in inputs:
        return Product.skipping(why_no_champion(experiment))
    champion = file.load() if (found := file.manifest()) and not found.skipped else None
    # A forced run keeps the champion, whose predictor may since have been rebuilt.
    if champion and champion.manifest.inputs == inputs:
        return _unchanged(champion)
    predictor = state.load(PREDICTOR, inputs["model"], inputs[PREDICTOR])
    if champion is None:
        return _copy_of(predictor, Verdict(NAME, True, "There was no champion."))
    keep(experiment, champion)  # which an earlier release may have trained
    verdict = _challenge(experiment, champion.manifest.model_id, predictor.manifest.model_id)
    if not verdict.failed:
        return _copy_of(predictor, verdict)
    held = champion.manifest.inputs | {LIMITS: state.refusal(inputs)}
    return replace(_unchanged(champion), verdicts=(verdict,), inputs=held)


def promote(experiment: Experiment, predictor: Artifact) -> None:
    """Make a model the champion by hand.

    That pins it, unless it is the challenger that was refused: later models may replace that one.
    """
    file, own = experiment.file(CHAMPION), predictor.manifest
    # A copy of the champion names its predictor; a predictor is its own.
    inputs = {"model": own.window, PREDICTOR: own.inputs.get(PREDICTOR, own.build_key)}
    if (found := file.usable()) and not found.skipped:
        keep(experiment, file.load())
    if not (found and found.inputs.get(LIMITS) == StoreState(experiment).refusal(inputs)):
        write_text(experiment.pin, f"{own.model_id}\n")
    verdict = Verdict.not_run(NAME, "The champion was chosen by hand.")
    file.publish(_copy_of(predictor, verdict).artifact(experiment, file, inputs))


def _unchanged(champion: Artifact) -> Product:
    found = champion.manifest
    verdicts = (Verdict(NAME, f.passed, f.message) for f in found.findings if f.name == NAME)
    facts = {"since": found.created.isoformat(), **found.facts}
    return replace(_copy_of(champion, *verdicts), facts=facts)


def _copy_of(predictor: Artifact, *verdicts: Verdict) -> Product:
    own = predictor.manifest
    facts = {name: own.facts.get(name) for name in ("fingerprint", "learned_until")}
    rows = predictor.rows.assign(model=own.window, model_id=own.model_id)
    return Product(rows, predictor.files, verdicts, {"model": own.window} | facts)


def _challenge(experiment: Experiment, champion_id: str, challenger_id: str) -> Verdict:
    """Compare the two evaluation models.

    The champion's own predictor would win against any retrain: it has learned from the latest
    rows before those that are judged, which the challenger's evaluation model has not.
    """
    if champion_id == challenger_id:
        return Verdict(NAME, True, "The newest good model is the champion.")
    old, new = (experiment.models.get(identity) for identity in (champion_id, challenger_id))
    if old is None or new is None:
        return Verdict.not_run(NAME, "The rows that the two models learned from are not on record.")
    try:
        models = [ComparedModel.of(experiment, old), ComparedModel.of(experiment, new)]
        frame = raw_rows(experiment, experiment.feeding(new.manifest.window))
        metric = metric_name(models[1].model.config)
        try:
            comparison, [found] = compare(models, frame, None, metric)
        except NoUnseenRowsError:
            comparison, [found] = compare(on_one_split(models, frame), frame, None, metric)
    except (InputError, CheckFailedError) as error:  # the latter: a damaged file
        return Verdict.not_run(NAME, str(error))
    comparison.save(experiment)

    error_before = 1 - found.reference if found.higher_is_better else found.reference
    tolerated = experiment.cfg.checks.max_challenger_loss * error_before
    if comparison.settings.empty:
        lead = abs(found.reference - new.manifest.facts["figures"]["baseline"])
        tolerated = max(tolerated, _RETRAIN_MAY_LOSE * lead)
    line, (low, high) = comparison.scores.iloc[0], found.interval()
    message = (
        f"On {line['rows']:,} rows that neither learned from, {line['metric']} is "
        f"{found.score:.4g} for {line['model']} and {found.reference:.4g} for {line['reference']} "
        f"(95% interval of the difference: {low:+.3g} to {high:+.3g})."
    )
    if not (found.surely_worse and -found.gain > tolerated):
        return Verdict(NAME, True, message)
    remedy = (
        f"So {old.id} stays the champion. If the new model is right all the same, as after "
        f"dropping a leak, run `ml4 promote {experiment.name} {new.id}`."
    )
    return Verdict(NAME, False, f"{message} {remedy}")
