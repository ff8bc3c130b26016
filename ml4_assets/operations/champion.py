"""The model that scores. It is a copy, so no rebuild or prune can change it behind a pin."""

import re

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.model import Model
from ml4_assets.model.files import restore
from ml4_assets.operations.experiment import CHAMPION, PREDICTOR, Experiment
from ml4_assets.operations.windows import parse_key
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.catalogue import MODELS, SCORING_MODELS
from ml4_assets.store.record import model_id, window_of
from ml4_assets.store.slot import WHOLE, Slot


def load_model(slot: Slot) -> Model:
    model: Model = restore(_fitted(slot).files)
    return model


def _fitted(slot: Slot) -> Artifact:
    artifact = slot.load()
    if artifact.manifest.skipped:
        raise InputError(f"{slot} has no model. {artifact.manifest.skipped}")
    if artifact.manifest.pruned:
        raise InputError(f"{slot} was pruned. Materialise it again in `ml4 ui`, or use another.")
    return artifact


def chosen_model(experiment: Experiment, key: str | None) -> tuple[Artifact, str]:
    """Return the model that a user names and its window, or with no ``key`` the champion."""
    if key and (identity := as_id(experiment, key)):
        stored = experiment.models.get(identity)
        artifact = stored.predictor() if stored else _cited(experiment, identity)
        return artifact, window_of(identity)
    slot = _window_slot(experiment, key) if key else experiment.slot(CHAMPION)
    artifact = _fitted(slot)
    return artifact, artifact.manifest.inputs.get("model", slot.partition)


def chosen_id(experiment: Experiment, key: str | None) -> str:
    """Name the model that a user means. With no ``key``: the champion, or else the newest."""
    if key is None:
        newest = (model_id(slot.partition, found) for slot, found in experiment.built(PREDICTOR))
        if identity := experiment.champion_id() or next(newest, None):
            return identity
        raise InputError(f"{experiment.name} has no model yet. Run `ml4 run {experiment.name}`.")
    if identity := as_id(experiment, key):
        return identity
    slot = _window_slot(experiment, key)
    return model_id(slot.partition, _fitted(slot).manifest)


def as_id(experiment: Experiment, key: str) -> str | None:
    """Read a model's id, or six or more of its first hex digits. A window's key is neither."""
    key = key.removeprefix(f"{experiment.name}@") if key.count("@") > 1 else key
    window, at, digits = key.rpartition("@")
    if not at and not re.fullmatch(r"[0-9a-f]{6,12}", digits):
        return None
    known = {*experiment.stored_keys(MODELS), *experiment.stored_keys(SCORING_MODELS)}
    known.add(experiment.champion_id() or "")
    prefix = "" if window in ("", experiment.name) else f"{window}@"
    found = [i for i in known if i.startswith(prefix) and i.partition("@")[2].startswith(digits)]
    if len(found) == 1 and len(digits) >= 6:
        return found[0]
    if not at and digits.isdigit():
        return None  # a date, such as 20240101
    raise InputError(
        f"{experiment.name} has no model {key!r}. "
        f"`ml4 sql 'FROM {experiment.name}.{MODELS}'` lists those that are not pruned."
    )


def _cited(experiment: Experiment, identity: str) -> Artifact:
    """Find a model that was pruned, or that an earlier release trained."""
    if identity == experiment.champion_id():
        return experiment.slot(CHAMPION).load()
    return experiment.record.model(identity)


def _window_slot(experiment: Experiment, key: str) -> Slot:
    slot = experiment.slot(PREDICTOR, parse_key(experiment.training_windows, key))
    if not slot.path.exists():
        raise InputError(
            f"There is no {slot}. Stored: {quoted(experiment.stored_keys(PREDICTOR)) or 'none'}. "
            f"`ml4 backfill {experiment.name}` trains the rest."
        )
    return slot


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
