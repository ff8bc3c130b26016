"""Thresholds of the checks."""

from pydantic import NonNegativeFloat

from ml4_assets.config.section import Section, Share


class ChecksConfig(Section):
    """What the checks tolerate."""

    allow_leaks: list[str] = []
    """Columns that may predict the target all but perfectly."""
    max_unreadable_share: Share = 0.05
    """`schema_contract` fails when more of a column's cells than this cannot be read."""
    max_prune_cost: Share = 0.02
    """`prune_cost` warns when a prune that was kept lost more of the skill than this."""
    max_duplicate_share: Share = 0.05
    """`split_duplicates` warns when more holdout rows than this repeat a training row."""
    max_challenger_loss: NonNegativeFloat = 0.05
    """`challenger` keeps the champion when a new model's error is surely higher by this share."""
    max_drift: NonNegativeFloat = 0.25
    """`drift` warns above this population stability index, weighted by importance."""
    max_decay: NonNegativeFloat = 0.15
    """`performance_decay` warns when the error is surely above the holdout's by this share."""
