"""Buckets for the declared numerics."""

import numpy as np

from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.steps.numeric.clustering import Clustering


def plan_clustering(draft: Draft) -> None:
    cfg = draft.cfg.stateful_fe
    if cfg.add_clustering_encoding and (names := graded_numbers(draft)):
        draft.add(
            Clustering(
                columns=names,
                method=cfg.clustering_binning_method,
                max_k=cfg.clustering_max_k,
                exact=cfg.clustering_exact,
            ),
            "Regions of each numeric's range, which can be encoded and crossed as categories.",
        )


def graded_numbers(draft: Draft) -> tuple[str, ...]:
    """Return the numeric operands with over two values: any transform of a flag is that flag."""
    return tuple(
        name
        for name, numbers in draft.sample(draft.operands(Kind.NUMBER)).items()
        if len(np.unique(numbers[~np.isnan(numbers)])) > 2
    )
