"""Encoders for prose, token lists and the spelling of categories."""

from ml4_assets.config.data import DOMAIN_ROLES
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.text_roles import holds_words
from ml4_assets.recipe import Kind
from ml4_assets.steps.text.linear import TextLinear
from ml4_assets.steps.text.topics import Topics

_MANY_LEVELS = 40


def plan_text(draft: Draft) -> None:
    _plan_prose(draft)
    _plan_spelling(draft)


def _plan_prose(draft: Draft) -> None:
    cfg, names = draft.cfg.text, draft.declared(draft.cfg.data.text_domain)
    for name in names if cfg.text_svd_dim else ():
        draft.add(Topics(column=name, width=cfg.text_svd_dim), f"What {name!r} is about.")
    if names and cfg.add_text_linear:
        step = TextLinear(
            columns=tuple(names), n_classes=draft.n_classes, penalty=cfg.text_linear_penalty
        )
        draft.add(step, "Trees cannot weigh thousands of words; a linear model can.")


def _plan_spelling(draft: Draft) -> None:
    data, width = draft.cfg.data, draft.cfg.text.category_svd_dim
    claimed = {name for role in DOMAIN_ROLES for name in getattr(data, role)}
    for name in draft.operands(Kind.CATEGORY) if width else ():
        column = draft.sample([name]).levels(name)
        if name not in claimed and column.n_levels() > _MANY_LEVELS and holds_words(column):
            step = Topics(column=name, width=width, unit="characters")
            draft.add(step, f"Levels of {name!r} that are spelled alike may behave alike.")
