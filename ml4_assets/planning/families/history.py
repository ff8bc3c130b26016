"""Plans the history family."""

from ml4_assets.planning.draft import Draft


def plan_history(draft: Draft) -> None:
    pass
