"""The model that scores. It is a copy, so no rebuild or prune can change it behind a pin."""

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.model import Model
from ml4_assets.model.files import restore
from ml4_assets.operations.building.products import Product
from ml4_assets.operations.building.state import predictor_inputs
from ml4_assets.operations.experiment import CHAMPION, PREDICTOR, Experiment
from ml4_assets.operations.windows import parse_key
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.disk import write_text
from ml4_assets.store.slot import WHOLE, Slot


def load_model(slot: Slot) -> Model:
    model: Model = restore(_fitted(slot).files)
    return model


def pin(experiment: Experiment, predictor: Slot) -> None:
    """Make a predictor the champion until another is promoted, or the pin is removed."""
    product, slot = (
        champion_product(_fitted(predictor), predictor.partition),
        experiment.slot(CHAMPION),
    )
    write_text(experiment.pin, f"{predictor}\n")
    slot.publish(product.artifact(experiment, slot, predictor_inputs(predictor)))


def champion_product(predictor: Artifact, key: str) -> Product:
    known = predictor.manifest.facts
    facts = {"model": key} | {name: known.get(name) for name in ("fingerprint", "learned_until")}
    return Product(predictor.rows.assign(model=key), predictor.files, facts=facts)


def _fitted(slot: Slot) -> Artifact:
    artifact = slot.load()
    if artifact.manifest.skipped:
        raise InputError(f"{slot} has no model. {artifact.manifest.skipped}")
    if artifact.manifest.pruned:
        raise InputError(f"{slot} was pruned. Materialise it again in `ml4 ui`, or use another.")
    return artifact


def chosen_slot(experiment: Experiment, key: str | None) -> Slot:
    """Return the predictor of the window that a user names, or else the champion."""
    if key is None:
        return experiment.slot(CHAMPION)
    slot = experiment.slot(PREDICTOR, parse_key(experiment.training_windows, key))
    if not slot.path.exists():
        raise InputError(
            f"There is no {slot}. Stored: {quoted(experiment.stored_keys(PREDICTOR)) or 'none'}. "
            f"`ml4 backfill {experiment.name}` trains the rest."
        )
    return slot


def chosen_model(experiment: Experiment, key: str | None) -> tuple[Artifact, str]:
    """Return a model and its window. ``key`` may also be an id from the record of scores."""
    if key and "@" in key:
        return experiment.record.model(key), key.partition("@")[0]
    slot = chosen_slot(experiment, key)
    artifact = _fitted(slot)
    return artifact, artifact.manifest.inputs.get("model", slot.partition)


def why_no_champion(experiment: Experiment) -> str:
    """Say why there is no champion, and what to do."""
    key = WHOLE if experiment.training_windows is None else "KEY"
    promote = f"`ml4 promote {experiment.name} {key}`"
    if experiment.holds_champion():
        return f"The champion is chosen by hand here: run {promote}."
    return (
        "No model has yet passed its checks and beaten the naive baseline. "
        f"Add rows or better columns, or accept one as it is with {promote}."
    )


def reading_config(model: Model, experiment: Experiment) -> Ml4Config:
    """Return a model's config, with what the YAML file can correct without training again."""
    cfg = experiment.cfg
    data = model.config.data.model_copy(update={"id_column": cfg.data.id_column})
    return model.config.model_copy(
        update={"source": cfg.source, "checks": cfg.checks, "data": data}
    )
