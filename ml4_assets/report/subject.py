"""The model that a report is about."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.evaluation.measures import Measures
from ml4_assets.operations.champion import as_id, chosen_model
from ml4_assets.operations.experiment import MEASURES, PREDICTOR, RECIPE, Experiment
from ml4_assets.operations.windows import parse_key
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.store.manifest import Manifest


@dataclass(frozen=True)
class Subject:
    id: str
    experiment: Experiment
    manifest: Manifest
    cfg: Ml4Config
    """What it was trained with, which may since have been edited."""
    measures: Measures
    recipe: FeatureRecipe

    @property
    def is_champion(self) -> bool:
        return self.id == self.experiment.champion_id()

    @property
    def beats_baseline(self) -> bool:
        return bool(self.manifest.facts.get("beats_baseline", True))

    @property
    def learned_until(self) -> datetime | None:
        until = self.manifest.facts.get("learned_until")
        dated = until is not None and self.cfg.is_dated
        return datetime(1970, 1, 1) + timedelta(seconds=until or 0) if dated else None

    def lineage(self) -> dict[str, list[str]]:
        """Return the features that come from each of the user's columns."""
        provenance, features = self.recipe.provenance, self.recipe.features()
        lineage: dict[str, list[str]] = {r: [] for roots in provenance.values() for r in roots}
        for feature in features:
            for root in provenance[feature]:
                lineage[root].append(feature)
        return lineage


def subject_of(experiment: Experiment, key: str | None) -> Subject | None:
    """Choose the model that a user names, or else the one that `ml4 evaluate` judges."""
    if key is None and not (experiment.champion_id() or any(experiment.built(PREDICTOR))):
        return None
    if key and not as_id(experiment, key):
        window = parse_key(experiment.training_windows, key)
        if (found := experiment.file(PREDICTOR, window).usable()) and found.pruned:
            return _pruned(experiment, window, found)
    artifact = chosen_model(experiment, key, or_newest=True)
    model, found = artifact.value(), artifact.manifest
    return Subject(found.model_id, experiment, found, model.config, model.measures, model.recipe)


def _pruned(experiment: Experiment, window: str, found: Manifest) -> Subject:
    """Read the measures and the recipe, which outlive a window's model."""
    measures, recipe = (experiment.file(n, window).load().value() for n in (MEASURES, RECIPE))
    if recipe is None or recipe.fingerprint != measures["recipe_fingerprint"]:
        raise InputError(f"{window} has been planned anew. Run `ml4 backfill {experiment.name}`.")
    return Subject(f"{window} (pruned)", experiment, found, experiment.cfg, measures, recipe)
