"""Encoders for prose, token lists and the spelling of categories."""

import numpy as np

from ml4_assets.columns import Levels
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.twins import by_period
from ml4_assets.planning.roles.text import holds_words
from ml4_assets.recipe import Kind
from ml4_assets.steps.base import Step
from ml4_assets.steps.text.bags import usual_separator
from ml4_assets.steps.text.embedding import Embedding
from ml4_assets.steps.text.gamma_poisson import GammaPoisson
from ml4_assets.steps.text.linear import TextLinear
from ml4_assets.steps.text.minhash import MinHash
from ml4_assets.steps.text.multi_token import MultiToken
from ml4_assets.steps.text.terms import Unit
from ml4_assets.steps.text.topics import Topics
from ml4_assets.steps.text.weighted_token import WeightedToken

_MANY_LEVELS = 40
_SHORT = 50
_TEXTS_FOR_OWN_MODEL = 3_000


def plan_text(draft: Draft) -> None:
    cfg, data = draft.cfg.text, draft.cfg.data
    prose = draft.declared(data.text_domain)
    spelled = _spelled_categories(draft) if cfg.add_category_spelling else []
    for names, width in ((prose, cfg.text_svd_dim), (spelled, cfg.category_svd_dim)):
        for name in names if width else ():
            step = Topics(column=name, width=width, unit=_unit(_column(draft, name)))
            draft.add(step, f"Values of {name!r} that read alike may behave alike.")
    if cfg.add_text_linear:
        _plan_linear(draft, prose, spelled)
    _plan_lists(draft)
    for name in draft.declared(data.gp_domain):
        draft.add(GammaPoisson(column=name, width=cfg.gamma_poisson_dim), _declared("gp"))
    for name in draft.declared(data.dirty_domain):
        draft.add(MinHash(column=name, width=cfg.minhash_dim), _declared("dirty"))
    for name in draft.declared(data.embedding_domain):
        embedding = Embedding(column=name, width=cfg.embedding_dim, model=cfg.embedding_model)
        draft.add(embedding, _declared("embedding"))


def _plan_linear(draft: Draft, prose: list[str], spelled: list[str]) -> None:
    """Give prose a model of its own where it has the texts to learn one, and pool the rest."""
    alone = [name for name in prose if _column(draft, name).n_levels() >= _TEXTS_FOR_OWN_MODEL]
    pooled = [name for name in (*prose, *spelled) if name not in alone]
    for names in filter(None, [*([name] for name in alone), pooled]):
        step = TextLinear(
            columns={name: _unit(_column(draft, name)) for name in names},
            n_classes=draft.n_classes,
            penalty=draft.cfg.text.text_linear_penalty,
            relative=by_period(draft),
        )
        draft.add(step, "Trees cannot weigh thousands of terms; a linear model can.")


def _plan_lists(draft: Draft) -> None:
    cfg = draft.cfg

    def separator(name: str) -> str:
        return cfg.text.token_separator or usual_separator(_column(draft, name).values)

    for name in draft.declared(cfg.data.mt_domain):
        step: Step = MultiToken(
            column=name,
            separator=separator(name),
            n_classes=draft.n_classes,
            min_samples_leaf=cfg.target_encoding.te_min_samples_leaf,
            smoothing=cfg.target_encoding.te_smoothing,
            relative=by_period(draft),
        )
        draft.add(step, _declared("mt"))
    for name in draft.declared(cfg.data.wt_domain):
        width = cfg.text.weighted_token_dim
        step = WeightedToken(column=name, width=width, separator=separator(name))
        draft.add(step, _declared("wt"))


def _spelled_categories(draft: Draft) -> list[str]:
    """Return the plain categoricals with many levels made of words, such as job titles."""
    claimed = draft.cfg.data.domain_columns()
    return [
        name
        for name in draft.operands(Kind.CATEGORY)
        if name not in claimed
        and (column := _column(draft, name)).n_levels() > _MANY_LEVELS
        and holds_words(column)
    ]


def _unit(column: Levels) -> Unit:
    """A few words are too few to share, but their stems and misspellings are not."""
    lengths = [len(value) for value in column.values]
    return "characters" if lengths and np.mean(lengths) <= _SHORT else "words"


def _column(draft: Draft, name: str) -> Levels:
    return draft.sample([name]).levels(name).compact()


def _declared(role: str) -> str:
    return f"Listed in data.{role}_domain."
