"""The families of steps, in the order they are planned. Each adds its steps to a draft."""

from collections.abc import Callable

from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.aggregates import plan_aggregates
from ml4_assets.planning.families.contents import plan_calendar, plan_contents
from ml4_assets.planning.families.custom import plan_custom_early, plan_custom_late
from ml4_assets.planning.families.differences import plan_differences
from ml4_assets.planning.families.domains import plan_domains
from ml4_assets.planning.families.history import plan_history, plan_recurrence
from ml4_assets.planning.families.per_family import plan_per_family
from ml4_assets.planning.families.places import plan_places
from ml4_assets.planning.families.preprocessing import (
    plan_clustering,
    plan_preprocessing,
    plan_sampling,
)
from ml4_assets.planning.families.scorecard import plan_scorecard
from ml4_assets.planning.families.text import plan_text
from ml4_assets.planning.families.twins import plan_contrast, plan_twins
from ml4_assets.planning.portfolio import plan_portfolio

Family = Callable[[Draft], None]

BEFORE_MINING: tuple[Family, ...] = (
    plan_calendar,
    plan_domains,
    plan_contents,
    plan_differences,
    plan_clustering,
    plan_custom_early,
)
"""Their outputs join the declared columns as the miner's operands."""

AFTER_MINING: tuple[Family, ...] = (
    plan_text,
    plan_history,
    plan_recurrence,
    plan_contrast,
    plan_preprocessing,
    plan_twins,
    plan_places,
    plan_aggregates,
    plan_portfolio,
    plan_custom_late,
    plan_per_family,
    plan_sampling,
)

SCORECARD: tuple[Family, ...] = (plan_scorecard,)
"""A scorecard has nothing mined or derived: each column gets points of its own."""
