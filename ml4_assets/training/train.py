"""From labelled rows and a recipe to a model."""

import logging
from dataclasses import replace

from ml4_assets.config import Ml4Config
from ml4_assets.model.member import Member
from ml4_assets.model.model import Model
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
        local_chain, blend = _refit(data, recipe, cfg, settings)
    members, weights = tuple(blend), tuple(blend.values())
    cfg = cfg.model_copy(deep=True)
    return Model(cfg, recipe, chain, local_chain, members, weights, settings, profiles)


def _profiles(data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config) -> dict[str, Profile]:
    # Account numbers must not be kept, and time moving on is no news.
    unkept = {*cfg.data.account_columns(), cfg.split.time_column}
    columns = data.sample(_PROFILE_ROWS).columns
    return {
        name: Profile.of(columns[name], values=name not in unkept)
        for name in recipe.steps[0].inputs
    }


def _refit(
    data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config, settings: Settings
) -> tuple[Chain, dict[Member, float]]:
    """Fit each member of the blend, and each booster several times.

    Every repeat draws new inner folds, which averages out the noise of out-of-fold encodings.
    What a chain serves comes from all rows and not from those folds, so one serves all repeats.
    """
    entrants, blend = {entrant.name: entrant for entrant in roster(cfg)}, {}
    for repeat in range(cfg.training.num_refits):
        seed = cfg.training.seed + repeat
        rows = FoldRows(recipe, replace(data, isolation=replace(data.isolation, seed=seed)))
        if not repeat:
            chain = rows.chain
        for standing in filter(lambda standing: standing.weight, settings.standings):
            entrant, weight = entrants[standing.name], standing.weight
            if key := family_class(entrant.family).rounds_key:
                rounds = Settings.scale_rounds(standing.rounds or 1, settings.n_rows, len(data))
                entrant = replace(entrant, params={**entrant.params, key: rounds})
                weight /= cfg.training.num_refits
            elif repeat:
                continue
            blend[fit_member(entrant, rows, cfg, seed)[0]] = weight
    return chain, blend
