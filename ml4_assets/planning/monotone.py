"""The direction in which each constrained column may move the prediction."""

import pandas as pd

from ml4_assets.errors import InputError, quoted
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind


def directions(draft: Draft) -> dict[str, int]:
    """Return the pinned directions, and those derived from clear trends if asked for."""
    settings, numbers = draft.cfg.constraints, draft.declared(draft.of_kind(Kind.NUMBER))
    if not settings.monotone and not settings.derive_monotone:
        return {}
    if draft.n_classes > 2:
        raise InputError("A multiclass prediction has no direction. Remove the monotone settings.")
    if others := sorted(set(settings.monotone) - set(numbers)):
        raise InputError(
            f"constraints.monotone names {quoted(others)}, which is not a numeric feature. "
            "List it under data.num_features, or remove the constraint."
        )
    derived = {}
    if settings.derive_monotone:
        frame = draft.sample(numbers).to_frame()
        trends = frame.corrwith(pd.Series(draft.data.y.values), method="spearman")
        clear = trends[trends.abs() >= settings.derive_min_correlation]
        derived = {name: 1 if trend > 0 else -1 for name, trend in clear.items()}
    return dict(sorted({**derived, **settings.monotone}.items()))
