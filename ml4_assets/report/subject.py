"""The model that a report is about."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ml4_assets.errors import InputError
from ml4_assets.evaluation.measures import Measures
from ml4_assets.operations.building.products import value_of
from ml4_assets.operations.champion import load_model
from ml4_assets.operations.experiment import CHAMPION, MEASURES, PREDICTOR, RECIPE, Experiment
from ml4_assets.operations.windows import parse_key
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.store.manifest import Manifest
from ml4_assets.store.record import model_id


@dataclass(frozen=True)
class Subject:
    id: str
    champion_id: str | None
    target: str
    measures: Measures
    recipe: FeatureRecipe
    trained: datetime
    learned_until: datetime | None
    beats_baseline: bool

    @property
    def is_champion(self) -> bool:
        return self.id == self.champion_id

    def lineage(self) -> dict[str, list[str]]:
        """Return the features that come from each of the user's columns."""
        provenance, features = self.recipe.provenance, self.recipe.features()
        lineage: dict[str, list[str]] = {r: [] for roots in provenance.values() for r in roots}
        for feature in features:
            for root in provenance[feature]:
                lineage[root].append(feature)
        return lineage


def subject_of(experiment: Experiment, key: str | None) -> Subject | None:
    """Choose the window that a user names, or else the champion, or else the newest measured."""
    champion = experiment.slot(CHAMPION)
    live = found if (found := champion.manifest()) and not found.skipped else None
    live_id = model_id(live.inputs["model"], live) if live else None
    if key is not None:
        return _window(experiment, parse_key(experiment.training_windows, key), live_id)
    if live and live_id:
        model = load_model(champion)
        until = _learned_until(live, experiment)
        target = model.config.target
        return Subject(
            live_id, live_id, target, model.measures, model.recipe, live.created, until, True
        )
    for newest, _ in experiment.built(PREDICTOR):
        return _window(experiment, newest.partition, None)
    return None


def _window(experiment: Experiment, key: str, live_id: str | None) -> Subject:
    """Read the measures and the recipe, which outlive a pruned model."""
    slot = experiment.slot(MEASURES, key)
    measured = slot.load()
    if measured.manifest.skipped:
        raise InputError(f"{slot} was skipped. {measured.manifest.skipped}")
    measures, recipe = value_of(measured), value_of(experiment.slot(RECIPE, key).load())
    if recipe is None or recipe.fingerprint != measures["recipe_fingerprint"]:
        raise InputError(f"{slot} is of an earlier recipe. Run `ml4 backfill {experiment.name}`.")
    found = experiment.slot(PREDICTOR, key).require()
    return Subject(
        model_id(key, found),
        live_id,
        experiment.cfg.target,
        measures,
        recipe,
        found.created,
        _learned_until(found, experiment),
        found.facts["beats_baseline"],
    )


def _learned_until(model: Manifest, experiment: Experiment) -> datetime | None:
    cfg, until = experiment.cfg, model.facts.get("learned_until")
    dated = until is not None and cfg.split.time_column in cfg.data.date_columns
    return datetime.fromtimestamp(until, UTC) if dated and until else None
