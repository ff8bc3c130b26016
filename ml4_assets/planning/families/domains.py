"""Plans the domains family."""

from ml4_assets.planning.draft import Draft


def plan_domains(draft: Draft) -> None:
    pass
