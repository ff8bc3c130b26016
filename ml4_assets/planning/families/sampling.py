"""Changes to the rows that each model is fitted on."""

from ml4_assets.errors import InputError
from ml4_assets.planning.draft import Draft
from ml4_assets.steps.sampling.outliers import RemoveOutliers
from ml4_assets.steps.sampling.oversample import Oversample
from ml4_assets.steps.sampling.smote import Smote
from ml4_assets.steps.sampling.undersample import Undersample


def plan_sampling(draft: Draft) -> None:
    cfg, seed = draft.cfg.sampling, draft.cfg.training.seed
    if cfg.method and not draft.n_classes:
        raise InputError(
            f"sampling.method is {cfg.method!r}, but a regression has no classes to even out. "
            "Remove it, or set data.problem_type if the target is a class."
        )
    # Outliers go first, or they would be multiplied.
    if cfg.outlier_fraction:
        draft.add(
            RemoveOutliers(fraction=cfg.outlier_fraction, seed=seed),
            f"Models are fitted without the strangest {cfg.outlier_fraction:.1%} of their rows.",
        )
    if cfg.method:
        steps = {
            "oversample": Oversample(ratio=cfg.ratio, seed=seed),
            "undersample": Undersample(ratio=cfg.ratio, seed=seed),
            "smote": Smote(ratio=cfg.ratio, neighbors=cfg.smote_neighbors, seed=seed),
        }
        draft.add(steps[cfg.method], f"Classes are evened out to {cfg.ratio:.0%} of the largest.")
