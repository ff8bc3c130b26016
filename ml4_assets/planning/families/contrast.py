"""Plans the contrast family."""

from ml4_assets.planning.draft import Draft


def plan_contrast(draft: Draft) -> None:
    pass
