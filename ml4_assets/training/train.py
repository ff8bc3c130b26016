"""From labelled rows and a recipe to a model."""

import logging
import time
from dataclasses import replace
from operator import attrgetter

from ml4_assets.config import Ml4Config
from ml4_assets.model.member import Member
from ml4_assets.model.model import Model
from ml4_assets.model.profile import profiles_of
from ml4_assets.model.settings import Settings
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.steps.chain import Chain
from ml4_assets.training.calibration import limited
from ml4_assets.training.fitting import Job, fit_member
from ml4_assets.training.fold import encode_fold
from ml4_assets.training.roster import roster
from ml4_assets.training.tuning import tune
from ml4_assets.training.workers import training_conditions, workers

logger = logging.getLogger(__name__)


def train(
    data: Dataset,
    recipe: FeatureRecipe,
    cfg: Ml4Config,
    settings: Settings | None = None,
    spent: float = 0,
) -> Model:
    """Fit on all of ``data``, after a bag on it has settled ``settings`` if none are given.

    The bag's own members are not kept: none of them has seen every row, and in a forward run
    none has seen the latest. ``spent`` is how much of the time limit the run has used so far.
    """
    started = time.monotonic() - spent
    roster(cfg, recipe)  # imports the families, so that their libraries' threads are limited too
    profiles = profiles_of(data.columns.only(recipe.steps[0].inputs), data.isolation, cfg)
    with training_conditions(cfg.training.threads):
        chain = Chain.of(recipe.global_steps())
        data = data.rates().having(chain.fit_transform(data.columns))
        settings = settings or tune(data, recipe, cfg, time.monotonic() - started)
        logger.info("Fitting on all %s rows", f"{len(data):,}")
        local_chain, blend = _refit(data, recipe, cfg, settings)
    settings = replace(settings, decision=limited(settings.decision, data.y, cfg))
    members, weights = tuple(blend), tuple(blend.values())
    cfg = cfg.model_copy(deep=True)
    return Model(cfg, recipe, chain, local_chain, members, weights, settings, profiles)


def _refit(
    data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config, settings: Settings
) -> tuple[Chain, dict[Member, float]]:
    """Fit each member of the blend, and each booster several times.

    Every repeat draws new inner folds, which averages out the noise of out-of-fold encodings.
    What a chain serves comes from all rows and not from those folds, so one serves all repeats.
    """
    candidates = {candidate.name: candidate for candidate in roster(cfg, recipe)}
    standings = [standing for standing in settings.standings if standing.weight]
    n_refits = settings.n_refits or cfg.training.num_refits
    with workers(cfg, len(data), len(standings) * n_refits) as pool:
        fits = []
        for repeat in range(n_refits):
            seed = cfg.training.seed + repeat
            drawn = pool.share(replace(data, isolation=replace(data.isolation, seed=seed)))
            rows = pool.submit(encode_fold, drawn, recipe, None)
            if not repeat:
                chain = pool.submit(attrgetter("chain"), rows)
            for standing in standings:
                job, weight = (
                    Job(candidates[standing.name], cfg, seed, pool.threads),
                    standing.weight,
                )
                if job.candidate.family.stops_early:
                    rounds = Settings.scale_rounds(standing.rounds or 1, settings.n_rows, len(data))
                    job, weight = replace(job, rounds=rounds), weight / n_refits
                elif repeat:
                    continue
                fits.append((pool.submit(fit_member, rows, job), weight))
        return chain.result(), {fit.result()[0]: weight for fit, weight in fits}
