"""Measure mined candidates as models will see them, and keep those that pay."""

from collections import Counter
from collections.abc import Sequence

from ml4_assets.ingest.columns import Columns, Floats
from ml4_assets.planning.candidates import Candidate, Pair, steps_for
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.twins import twin_encoder
from ml4_assets.planning.instruments import Table, boost, held_out_losses
from ml4_assets.recipe import Kind
from ml4_assets.steps.chain import Chain

_TREES = 60
_TRIAL_FOLDS = 4
_TRIAL_ROWS = 4_000
_MIN_TRIAL_ROWS = 500

Views = dict[str, list[str]]
"""The numeric columns that stand for each operand or candidate: itself, or a category's twins."""


def thin(
    draft: Draft, operands: Sequence[str], found: list[Candidate]
) -> tuple[list[Candidate], dict[Pair, str]]:
    """Return the candidates to mint, and why some pairs' were not."""
    columns, views = _materialise(draft, operands, found)
    kept = _most_used(draft, found, columns, views)
    least, data = draft.cfg.stateful_fe.tgi_min_gain, draft.data
    folds = data.isolation.bag(_TRIAL_FOLDS)[::-1]
    if least is None or not folds or len(data) < _MIN_TRIAL_ROWS:
        return kept, {}

    # Trees gain on their training rows from any column, so each sort must also pass a trial.
    folds = folds[: -(-_TRIAL_ROWS // len(folds[0].valid))]

    def losses(candidates: list[Candidate]) -> Floats:
        owners = [*operands, *(candidate.name for candidate in candidates)]
        table = Table(columns, [name for owner in owners for name in views[owner]])
        return held_out_losses(table, data.y, folds, draft.cfg)

    best, accepted, refused = losses([]), list[Candidate](), dict[Pair, str]()
    for sort, group in {
        "joint categories": [c for c in kept if not c.operator],
        "arithmetic": [c for c in kept if c.operator],
    }.items():
        tried = losses(accepted + group) if group else best
        gains = (best - tried) / (best.mean() or 1)
        if (gain := gains.mean()) - 2 * gains.std() / len(gains) ** 0.5 >= least:
            best, accepted = tried, accepted + group
        else:
            refused |= {
                c.pair: f"{sort}: no sure gain in held-out loss ({gain:.2%})" for c in group
            }
    return accepted, refused


def _materialise(
    draft: Draft, operands: Sequence[str], found: list[Candidate]
) -> tuple[Columns, Views]:
    base = sorted({*operands, *(c.left for c in found if c.left in draft.kinds)})
    steps = [step for step, _ in steps_for(draft, found)]
    kinds = {name: draft.kinds[name] for name in base}
    kinds |= {output.name: output.kind for step in steps for output in step.outputs()}
    categories = [name for name, kind in kinds.items() if kind is Kind.CATEGORY]
    twins, data = twin_encoder(draft, categories, ("TE", "CN")), draft.data
    views = {name: [name] * (kind is Kind.NUMBER) for name, kind in kinds.items()}
    for output in twins.outputs():
        views[output.sources[0]].append(output.name)
    chain = Chain((*steps, twins))
    return chain.fit_transform(draft.sample(base), data.y, data.inner_folds()), views


def _most_used(
    draft: Draft, found: list[Candidate], columns: Columns, views: Views
) -> list[Candidate]:
    """Rank candidates by their gain in one booster, beside the columns they came from."""
    settings, y = draft.cfg.stateful_fe, draft.data.y
    table = Table(columns, [name for names in views.values() for name in names])
    booster = boost(table, y, draft.cfg, max(10, _TREES // len(y.slots())), feature_fraction=0.5)
    by_column = dict(zip(table.names, booster.feature_importance("gain"), strict=True))
    gains = {c.name: sum(by_column[name] for name in views[c.name]) for c in found}
    variants, kept = Counter[Pair](), []
    for candidate in sorted(found, key=lambda c: -gains[c.name]):
        variants[candidate.pair] += 1
        if gains[candidate.name] and variants[candidate.pair] <= settings.tgi_max_variants_per_pair:
            kept.append(candidate)
    return kept[: settings.tgi_max_final_survivors]
