"""Plans the preprocessing family."""

from ml4_assets.planning.draft import Draft


def plan_preprocessing(draft: Draft) -> None:
    pass
