"""Plans the aggregates family."""

from ml4_assets.planning.draft import Draft


def plan_aggregates(draft: Draft) -> None:
    pass
