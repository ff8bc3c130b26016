"""Plans the clustering family."""

from ml4_assets.planning.draft import Draft


def plan_clustering(draft: Draft) -> None:
    pass
