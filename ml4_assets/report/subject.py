"""The model that a report is about."""

from dataclasses import dataclass

from ml4_assets.errors import InputError
from ml4_assets.evaluation import plots
from ml4_assets.evaluation.measures import Measures
from ml4_assets.operations.building.products import value_of
from ml4_assets.operations.champion import load_model
from ml4_assets.operations.experiment import CHAMPION, MEASURES, PAIRS, RECIPE, Experiment
from ml4_assets.operations.windows import parse_key
from ml4_assets.recipe import FeatureRecipe


@dataclass(frozen=True)
class Subject:
    experiment: Experiment
    key: str
    measures: Measures
    recipe: FeatureRecipe
    is_champion: bool = False

    def pictures(self) -> plots.Pictures:
        probe = self.measures["feature_engineering"]["noise_probe"]
        noise = plots.of_noise(probe["losses"] if probe else {})
        return plots.of_measures(self.measures) | self._pairs() | noise

    def lineage(self) -> dict[str, list[str]]:
        """Return the features that come from each of the user's columns."""
        provenance, features = self.recipe.provenance, self.recipe.features()
        lineage: dict[str, list[str]] = {r: [] for roots in provenance.values() for r in roots}
        for feature in features:
            for root in provenance[feature]:
                lineage[root].append(feature)
        return lineage

    def _pairs(self) -> plots.Pictures:
        """Draw the mined pairs, unless the window was planned anew since this model was made."""
        slot = self.experiment.slot(PAIRS, self.key)
        mined, planned = slot.usable(), self.experiment.slot(RECIPE, self.key).usable()
        if not (mined and planned and planned.inputs[PAIRS] == mined.build_key):
            return {}
        is_same = planned.facts.get("fingerprint") == self.recipe.fingerprint
        return plots.of_pairs(slot.load().rows) if is_same else {}


def subject_of(experiment: Experiment, key: str | None) -> Subject | None:
    """Choose the window that a user names, or else the champion, or else the newest measured."""
    if key is not None:
        return _window(experiment, parse_key(experiment.training_windows, key))
    champion = experiment.slot(CHAMPION)
    if (found := champion.manifest()) and not found.skipped:
        model = load_model(champion)
        return Subject(experiment, found.inputs["model"], model.measures, model.recipe, True)
    for newest, _ in experiment.built(MEASURES):
        return _window(experiment, newest.partition)
    return None


def _window(experiment: Experiment, key: str) -> Subject:
    """Read the measures and the recipe, which outlive a pruned model."""
    slot = experiment.slot(MEASURES, key)
    measured = slot.load()
    if measured.manifest.skipped:
        raise InputError(f"{slot} was skipped. {measured.manifest.skipped}")
    measures, recipe = value_of(measured), value_of(experiment.slot(RECIPE, key).load())
    if recipe is None or recipe.fingerprint != measures["recipe_fingerprint"]:
        raise InputError(f"{slot} is of an earlier recipe. Run `ml4 backfill {experiment.name}`.")
    return Subject(experiment, key, measures, recipe)
