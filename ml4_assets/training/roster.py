"""The members that each family contributes, and their settings."""

from dataclasses import dataclass

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.model.lightgbm_text import LOG_OBJECTIVES
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.steps.target import Target
from ml4_assets.training.families import family_named
from ml4_assets.training.family import ModelFamily, Params

_OPTIONS = ("native_categories", "twins", "rising_twins", "clock", "log_target")
_LEAST_SKEW = 1


@dataclass(frozen=True)
class Candidate:
    """A member before it is trained."""

    name: str
    family_name: str
    family: ModelFamily
    params: Params
    """The family's hyperparameters. The other fields are options that any member may take."""
    native_categories: bool = True
    """Whether it reads the category labels."""
    twins: bool = True
    """Whether it reads the twins (target and count encodings) that `view` deems spare."""
    rising_twins: bool = False
    """Whether a higher twin of a many-levelled category may only raise its prediction."""
    clock: bool = True
    """Whether it reads the parts of dates that move with time. Without them it must find what
    causes a season, and does not carry the last one into the next."""
    log_target: bool = False
    """Whether it learns the logarithm of the target, in which effects multiply."""

    def suits(self, y: Target) -> bool:
        """A log target is for a quantity that is never negative and has a long upper tail."""
        if not self.log_target:
            return True
        if y.n_classes or y.values.min() < 0:
            return False
        # pandas takes the skew of very small numbers for zero.
        return bool(pd.Series(y.values / (y.values.max() or 1)).skew() > _LEAST_SKEW)


def roster(cfg: Ml4Config, recipe: FeatureRecipe) -> list[Candidate]:
    """Return every member that the config asks for, or refuse one that could not be served."""
    candidates, picked = [], {} if cfg.families else recipe.portfolio
    # A recipe that was planned for named families, or by an earlier release, has no portfolio.
    for family_name in cfg.families or picked or ("GBM", "LR"):
        family = family_named(family_name)
        if recipe.monotone and not family.monotone:
            raise InputError(
                f"{family_name!r} cannot hold a monotone constraint. "
                "Remove it from training.models, or remove the constraint."
            )
        asked = cfg.training.hyperparameters.get(family_name)
        members = asked or picked.get(family_name) or family.members
        for number, given in enumerate(members, start=1):
            name = f"{family_name}_{number}" if number > 1 else family_name
            options = {"native_categories": family_name != "GBM"}
            options |= {key: bool(given[key]) for key in _OPTIONS if key in given}
            params = {key: value for key, value in given.items() if key not in _OPTIONS}
            fault = family.refusal(params, len(recipe.classes))
            # Each library spells them its own way: `poisson`, `count:poisson`, `Poisson`.
            objective = str(params.get("objective") or params.get("loss_function")).lower()
            if options.get("log_target") and any(log in objective for log in LOG_OBJECTIVES):
                fault = "log_target and an objective with a logarithm of its own"
            if fault:
                raise InputError(f"{name} has {fault}. Correct training.hyperparameters.")
            candidates.append(Candidate(name, family_name, family, params, **options))
    return candidates
