"""The rows that are on neither side of a split, in a user's words."""

from collections.abc import Mapping

_REASONS = {
    "replaced": "replaced by a later row with their id",
    "immature": "immature (label not final yet)",
    "isolation": "set aside to keep training apart from the holdout",
}


def rows_left_out(counts: Mapping[str, int]) -> str:
    """Write counts by reason, as in ``Rows left out: 12 no label, 3 no time``."""
    reasons = (f"{n:,} {_REASONS.get(key, key.replace('_', ' '))}" for key, n in counts.items())
    return f"Rows left out: {', '.join(reasons)}"
