"""Who becomes champion: a new model unless it is clearly worse, or the one that a user names."""

from dataclasses import replace

from ml4_assets.errors import CheckFailedError
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model.metrics import metric_name
from ml4_assets.operations.building.products import Product
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.experiment import CHAMPION, PREDICTOR, Experiment
from ml4_assets.operations.models.comparison import compare
from ml4_assets.operations.models.keeping import keep
from ml4_assets.operations.models.unseen_rows import NotComparableError, Rival, raw_rows
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.disk import write_text
from ml4_assets.store.manifest import LIMITS
from ml4_assets.store.record import model_id

NAME = "challenger"
# Of the champion's lead over the baseline. On real monthly data the error of the same settings
# swings by a quarter from fit to fit, and the newer predictor has learned from newer rows.
_RETRAIN_MAY_LOSE = 0.5


def succession(
    experiment: Experiment, reigning: Artifact | None, predictor: Artifact, refusal: str
) -> Product:
    """Return the next champion: the predictor, unless it is clearly worse than the reigning one."""
    window = predictor.manifest.slot.rpartition("/")[2]
    if reigning is None:
        return champion_product(predictor, window, Verdict(NAME, True, "There was no champion."))
    held = reigning.manifest.inputs
    keep(experiment, reigning, held["model"])  # which an earlier release may have trained
    verdict = _challenge(
        experiment, model_id(held["model"], reigning.manifest), model_id(window, predictor.manifest)
    )
    if not verdict.failed:
        return champion_product(predictor, window, verdict)
    kept = as_it_stands(reigning)
    return replace(kept, verdicts=(verdict,), inputs=held | {LIMITS: refusal})


def as_it_stands(champion: Artifact) -> Product:
    found = champion.manifest
    verdicts = tuple(Verdict(NAME, f.passed, f.message) for f in found.findings if f.name == NAME)
    product = champion_product(champion, found.inputs["model"], *verdicts)
    return replace(product, facts={"since": found.created.isoformat(), **found.facts})


def promote(experiment: Experiment, predictor: Artifact, window: str) -> None:
    """Make a model the champion by hand.

    That pins it, unless it is the challenger that was refused: later models may replace that one.
    """
    slot, inputs = experiment.slot(CHAMPION), predictor.manifest.inputs
    # A copy of the champion names its predictor; a predictor is its own.
    inputs = {"model": window, PREDICTOR: inputs.get(PREDICTOR, predictor.manifest.build_key)}
    found = slot.usable()
    if found and not found.skipped:
        keep(experiment, slot.load(), found.inputs["model"])
    refused = found and found.inputs.get(LIMITS) == StoreState(experiment).refusal(inputs)
    if not refused:
        write_text(experiment.pin, f"{model_id(window, predictor.manifest)}\n")
    verdict = Verdict.not_run(NAME, "The champion was chosen by hand.")
    slot.publish(champion_product(predictor, window, verdict).artifact(experiment, slot, inputs))


def champion_product(predictor: Artifact, window: str, *verdicts: Verdict) -> Product:
    known = predictor.manifest.facts
    facts = {"model": window} | {name: known.get(name) for name in ("fingerprint", "learned_until")}
    rows = predictor.rows.assign(model=window, model_id=model_id(window, predictor.manifest))
    return Product(rows, predictor.files, verdicts, facts)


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
        rivals = [Rival.of(experiment, old), Rival.of(experiment, new)]
        frame = raw_rows(experiment, experiment.feeding(new.window))
        comparison, [found] = compare(rivals, frame, None, metric_name(rivals[1].model.config))
    except (NotComparableError, CheckFailedError) as error:  # the latter: a damaged file
        return Verdict.not_run(NAME, str(error))
    comparison.save(experiment)

    error_before = 1 - found.reference if found.higher_is_better else found.reference
    tolerated = experiment.cfg.checks.max_challenger_loss * error_before
    if comparison.settings.empty:
        lead = abs(found.reference - new.figures["baseline"])
        tolerated = max(tolerated, _RETRAIN_MAY_LOSE * lead)
    line, (low, high) = comparison.scores.iloc[0], found.interval()
    message = (
        f"On {line['rows']:,} rows that neither learned from, {line['metric']} is "
        f"{found.score:.4g} for {new.id} and {found.reference:.4g} for {old.id} "
        f"(95% interval of the difference: {low:+.3g} to {high:+.3g})."
    )
    if not (found.surely_worse and -found.gain > tolerated):
        return Verdict(NAME, True, message)
    remedy = (
        f"So {old.id} stays the champion. If the new model is right all the same, as after "
        f"dropping a leak, run `ml4 promote {experiment.name} {new.id}`."
    )
    return Verdict(NAME, False, f"{message} {remedy}")
