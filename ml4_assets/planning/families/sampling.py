"""Plans the sampling family."""

from ml4_assets.planning.draft import Draft


def plan_sampling(draft: Draft) -> None:
    pass
