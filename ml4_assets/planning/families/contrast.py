"""Contrast codings for the categoricals with few levels."""

from ml4_assets.planning.categoricals import categoricals
from ml4_assets.planning.draft import Draft
from ml4_assets.steps.encoders.contrast import ContrastEncode


def plan_contrast(draft: Draft) -> None:
    cfg = draft.cfg.target_encoding
    if not cfg.contrast_encoders:
        return
    if narrow := [c for c in categoricals(draft) if len(c.counts) <= cfg.contrast_max_levels]:
        draft.add(
            ContrastEncode(
                n_levels={column.name: len(column.counts) for column in narrow},
                encoders=tuple(dict.fromkeys(cfg.contrast_encoders)),
                ranks={column.name: column.ranks for column in narrow if column.ranks},
            ),
            f"Contrasts between the levels of columns that have up to {cfg.contrast_max_levels}.",
        )
