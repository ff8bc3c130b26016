"""Plans the per_family family."""

from ml4_assets.planning.draft import Draft


def plan_per_family(draft: Draft) -> None:
    pass
