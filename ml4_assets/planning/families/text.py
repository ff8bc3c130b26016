"""Plans the text family."""

from ml4_assets.planning.draft import Draft


def plan_text(draft: Draft) -> None:
    pass
