"""From labelled rows and a recipe to a model."""

import logging
from dataclasses import replace

from ml4_assets.config import Ml4Config
from ml4_assets.model.model import Fit, Model
from ml4_assets.model.profile import Profile
from ml4_assets.model.settings import Settings
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.steps.chain import Chain
from ml4_assets.training.families import family_class
from ml4_assets.training.fitting import fit_member, training_conditions
from ml4_assets.training.fold import FoldRows
from ml4_assets.training.roster import roster
from ml4_assets.training.tuning import tune

logger = logging.getLogger(__name__)

_PROFILE_ROWS = 20_000


def train(
    data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config, settings: Settings | None = None
) -> Model:
    """Fit on all of ``data``, after a bag on it has settled ``settings`` if none are given.

    The bag's own members are not kept: none of them has seen every row, and in a forward run
    none has seen the latest.
    """
    profiles = _profiles(data, recipe, cfg)
    with training_conditions(cfg):
        chain = Chain.of(recipe.global_steps())
        data = data.having(chain.fit_transform(data.columns))
        settings = settings or tune(data, recipe, cfg)
        logger.info("Fitting on all %s rows", f"{len(data):,}")
        seeds = range(cfg.training.seed, cfg.training.seed + cfg.training.num_refits)
        fits = tuple(_refit(data, recipe, cfg, settings, seed) for seed in seeds)
    return Model(cfg.model_copy(deep=True), recipe, chain, fits, settings, profiles)


def _profiles(data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config) -> dict[str, Profile]:
    # Account numbers must not be kept, and time moving on is no news.
    unkept = {*cfg.data.creditcard_domain, *cfg.data.iban_domain, cfg.split.time_column}
    columns = data.sample(_PROFILE_ROWS).columns
    return {
        name: Profile.of(columns[name], values=name not in unkept)
        for name in recipe.steps[0].inputs
    }


def _refit(
    data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config, settings: Settings, seed: int
) -> Fit:
    rows = FoldRows(recipe, replace(data, isolation=replace(data.isolation, seed=seed)))
    entrants = {entrant.name: entrant for entrant in roster(cfg)}
    blended, members = [standing for standing in settings.standings if standing.weight], []
    for standing in blended:
        entrant = entrants[standing.name]
        if key := family_class(entrant.family).rounds_key:
            rounds = Settings.scale_rounds(standing.rounds or 1, settings.n_rows, len(data))
            entrant = replace(entrant, params={**entrant.params, key: rounds})
        members.append(fit_member(entrant, rows, cfg, seed)[0])
    return Fit(rows.chain, tuple(members), tuple(standing.weight for standing in blended))
