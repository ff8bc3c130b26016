"""The model that scores. It is a copy, so no rebuild or prune can change it behind a pin."""

import re

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.model import Model
from ml4_assets.operations.experiment import CHAMPION, PREDICTOR, Experiment
from ml4_assets.operations.windows import parse_key
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.catalogue import MODELS, SCORING_MODELS


def load_model(file: AssetFile) -> Model:
    model: Model = _fitted(file).value()
    return model


def _fitted(file: AssetFile) -> Artifact:
    artifact = file.load()
    if artifact.manifest.skipped:
        raise InputError(f"{file} has no model. {artifact.manifest.skipped}")
    if artifact.manifest.pruned:
        raise InputError(f"{file} was pruned. Materialise it again in `ml4 ui`, or use another.")
    return artifact


def chosen_model(experiment: Experiment, key: str | None, or_newest: bool = False) -> Artifact:
    """Return the model that a user names, or with no ``key`` the champion ``or_newest``."""
    if key and (identity := as_id(experiment, key)):
        if stored := experiment.models.get(identity):
            return stored.predictor()
        # It was pruned, or an earlier release trained it.
        if identity != experiment.champion_id():
            return experiment.record.model(identity)
    elif key:
        file = experiment.file(PREDICTOR, parse_key(experiment.training_windows, key))
        if not file.path.exists():
            raise InputError(
                f"There is no {file}. Stored: {quoted(experiment.stored_keys(PREDICTOR)) or 'none'}"
                f". `ml4 backfill {experiment.name}` trains the rest."
            )
        return _fitted(file)
    elif or_newest and not experiment.champion_id():
        for newest, _ in experiment.built(PREDICTOR):
            return _fitted(newest)
        raise InputError(f"{experiment.name} has no model yet. Run `ml4 run {experiment.name}`.")
    return _fitted(experiment.file(CHAMPION))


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
