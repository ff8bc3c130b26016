"""Plans the scorecard family."""

from ml4_assets.planning.draft import Draft


def plan_scorecard(draft: Draft) -> None:
    pass
