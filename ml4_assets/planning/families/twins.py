"""Plans the twins family."""

from ml4_assets.planning.draft import Draft


def plan_twins(draft: Draft) -> None:
    pass
