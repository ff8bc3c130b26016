"""Train one member on one fold."""

import gc
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from autogluon.core.utils.exceptions import AutoGluonException, TimeLimitExceeded
from catboost import CatBoostError
from lightgbm.basic import LightGBMError
from threadpoolctl import threadpool_limits

from ml4_assets.config import Ml4Config
from ml4_assets.errors import Ml4Error, TrainingError
from ml4_assets.model.member import Member
from ml4_assets.training.families import family_class
from ml4_assets.training.fold import FoldRows
from ml4_assets.training.roster import Entrant

_LIBRARY_ERRORS = (AutoGluonException, CatBoostError, LightGBMError, TypeError, ValueError)


def fit_member(
    entrant: Entrant, fold: FoldRows, cfg: Ml4Config, seed: int, seconds: float | None = None
) -> tuple[Member, int | None]:
    """Return the member and its boosting rounds. Raises ``TimeoutError`` if it cannot finish."""
    # Boosting stops on a smooth loss, which a fold with one class cannot break.
    stopping = "mae" if cfg.training.eval_metric == "mae" else "rmse"
    try:
        return family_class(entrant.family).fit_fold(
            entrant,
            fold,
            metric="log_loss" if fold.train.y.n_classes else stopping,
            seed=seed,
            num_cpus=cfg.training.threads,
            time_limit=seconds,
        )
    except TimeLimitExceeded as error:
        raise TimeoutError(entrant.name) from error
    except Ml4Error:
        raise
    except _LIBRARY_ERRORS as error:
        raise TrainingError(
            f"{entrant.name} could not be trained: {error}. Correct training.hyperparameters, "
            f"or remove {entrant.family} from training.models."
        ) from error


@contextmanager
def training_conditions(cfg: Ml4Config) -> Iterator[None]:
    """Limit threads, and spare the user the libraries' chatter."""
    logger = logging.getLogger("autogluon")
    level = logger.level
    logger.setLevel(logging.ERROR)
    # AutoGluon collects garbage before each fit. Frozen, the imported libraries are not scanned.
    gc.freeze()
    try:
        with threadpool_limits(cfg.training.threads), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        gc.unfreeze()
        logger.setLevel(level)
