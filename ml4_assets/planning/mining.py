"""Tree-guided interactions: rank pairs, build candidates, and keep those that a booster uses."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ml4_assets.archive import stored
from ml4_assets.planning.candidates import Candidate, candidates, steps_for
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.twins import twin_encoder
from ml4_assets.planning.instruments import Table, boost
from ml4_assets.planning.pairs import rank_pairs
from ml4_assets.recipe import Kind
from ml4_assets.steps.chain import Chain

Pair = tuple[str, str]
_PRUNE_TREES = 60


@stored("mined")
@dataclass(frozen=True)
class Mined:
    scores: dict[Pair, float] = field(default_factory=dict)
    """Every pair that the trees showed, best first."""
    refused: dict[Pair, str] = field(default_factory=dict)
    chosen: tuple[Candidate, ...] = ()
    considered: tuple[Pair, ...] = ()


def operand_pool(draft: Draft) -> list[str]:
    """Return the declared and parsed columns. Cluster codes join in as their number's bins."""
    barred = {*draft.monotone, draft.cfg.split.time_column}
    for step in draft.steps:
        if step.kind == "clustering":
            barred.update(output.name for output in step.outputs)
    usable = [*draft.of_kind(Kind.NUMBER), *draft.of_kind(Kind.CATEGORY)]
    return sorted(name for name in usable if name not in barred)


def mine(draft: Draft, operands: Sequence[str], most: int, skip: Collection[Pair] = ()) -> Mined:
    """Choose combinations of the operands, from at most ``most`` candidates."""
    settings = draft.cfg.stateful_fe
    scores = rank_pairs(draft, operands)
    strong = [p for p, score in scores.items() if score >= settings.tgi_min_pair_score]
    considered = [pair for pair in strong if pair not in skip][: settings.tgi_top_k_pairs]
    found: dict[str, Candidate] = {}
    refused = {}
    for pair in considered:
        outcome = candidates(draft, pair)
        if isinstance(outcome, str):
            refused[pair] = outcome
        else:
            found |= {c.name: c for c in outcome if c.name not in draft.kinds}
    chosen = list(found.values())[:most]
    if chosen and settings.tgi_importance_prune:
        chosen = _thin(draft, operands, chosen)
    return Mined(scores, refused, tuple(chosen), tuple(considered))


def add_mined(draft: Draft, mined: Mined) -> None:
    for step, rationale in steps_for(draft, mined.chosen):
        draft.add(step, rationale)


def _thin(draft: Draft, operands: Sequence[str], found: list[Candidate]) -> list[Candidate]:
    settings, gains = draft.cfg.stateful_fe, _gains(draft, operands, found)
    variants, kept = Counter[Pair](), []
    for candidate in sorted(found, key=lambda c: -gains[c.name]):
        variants[candidate.pair] += 1
        if gains[candidate.name] and variants[candidate.pair] <= settings.tgi_max_variants_per_pair:
            kept.append(candidate)
    return kept[: settings.tgi_max_final_survivors]


def _gains(draft: Draft, operands: Sequence[str], found: list[Candidate]) -> Counter[str]:
    """Measure each candidate beside its operands, as models will see it: a category as twins."""
    data, cfg = draft.data, draft.cfg
    base = sorted({*operands, *(c.left for c in found if c.left in draft.kinds)})
    steps = [step for step, _ in steps_for(draft, found)]
    kinds = {name: draft.kinds[name] for name in base}
    kinds |= {output.name: output.kind for step in steps for output in step.outputs()}
    categories = [name for name, kind in kinds.items() if kind is Kind.CATEGORY]
    twins = twin_encoder(draft, categories, ("TE", "CN"))
    columns = Chain((*steps, twins)).fit_transform(draft.sample(base), data.y, data.inner_folds())
    owners = {name: name for name, kind in kinds.items() if kind is Kind.NUMBER}
    owners |= {output.name: output.sources[0] for output in twins.outputs()}
    rounds = max(15, _PRUNE_TREES // len(data.y.slots()))
    booster = boost(Table(columns, list(owners)), data.y, cfg, rounds, feature_fraction=0.5)
    gains = Counter[str]()
    for owner, gain in zip(owners.values(), booster.feature_importance("gain"), strict=True):
        gains[owner] += gain
    return gains
