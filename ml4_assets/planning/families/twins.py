"""Target, count and contrast encodings, which every model family sees."""

from collections.abc import Sequence

from ml4_assets.config.encoding import EncoderCode
from ml4_assets.planning.categoricals import categoricals
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind, Locus
from ml4_assets.steps.basic.select import Select
from ml4_assets.steps.encoders.contrast import ContrastEncode
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.interactions.concat import Concat


def twin_codes(draft: Draft) -> tuple[EncoderCode, ...]:
    """Return the configured codes that make sense for the task."""
    settings = draft.cfg.target_encoding
    if draft.n_classes:
        return tuple(dict.fromkeys(settings.target_encoders))
    if not settings.enable_regression_target_encoding:
        return ()
    codes = dict.fromkeys(settings.regression_target_encoders)
    return tuple(code for code in codes if code != "WE")


def by_period(draft: Draft) -> bool:
    """Say whether statistics of the target are taken relative to each label's period."""
    return draft.data.isolation.times is not None and draft.cfg.target_encoding.relative_to_period


def twin_encoder(draft: Draft, names: Sequence[str], codes: Sequence[EncoderCode]) -> TargetEncode:
    settings = draft.cfg.target_encoding
    return TargetEncode(
        columns=tuple(names),
        encoders=tuple(codes),
        n_classes=draft.n_classes,
        min_samples_leaf=settings.te_min_samples_leaf,
        smoothing=settings.te_smoothing,
        prior_count=settings.m_estimate_prior_count,
        relative=by_period(draft),
        own_row=draft.cfg.stateful_fe.count_own_row,
        gm_exact=settings.gm_exact,
    )


def plan_twins(draft: Draft) -> None:
    """Encode the categoricals that have no twins yet."""
    shared = [step for step in draft.steps if step.kind == TargetEncode.kind and not step.families]
    done = {name for step in shared for name in step.inputs}
    names = [name for name in draft.of_kind(Kind.CATEGORY) if name not in done]
    if names and (codes := twin_codes(draft)):
        draft.add(
            twin_encoder(draft, names, codes),
            "Numeric twins of each categorical; training rows are encoded out of fold.",
        )
        joint = {o.name for step in draft.steps if step.kind == Concat.kind for o in step.outputs}
        if len(codes) == 1 and (replaced := tuple(name for name in names if name in joint)):
            reason = "A joint category's only twin takes its place."
            draft.add(Select(drop=replaced), reason, locus=Locus.FOLD_LOCAL)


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
