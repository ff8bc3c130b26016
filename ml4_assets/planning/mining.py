"""Tree-guided interactions: rank pairs, build candidates, and keep those that a booster uses."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from ml4_assets.archive import stored
from ml4_assets.planning.candidates import Candidate, Pair, candidates, standalone_bins, steps_for
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.instruments import Table, boost
from ml4_assets.planning.thinning import thin
from ml4_assets.recipe import Kind

_TREES = 40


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
    admitted = Kind.CATEGORY if draft.cfg.stateful_fe.tgi_cluster_operands else None
    for step in draft.steps:
        if step.kind == "clustering":
            barred.update(output.name for output in step.outputs if output.kind is not admitted)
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
    if settings.tgi_standalone_bins:
        found |= {c.name: c for c in standalone_bins(draft, considered) if c.name not in found}
    chosen = list(found.values())[:most]
    if chosen and settings.tgi_importance_prune:
        chosen, rejected = thin(draft, operands, chosen)
        refused |= rejected
    return Mined(scores, refused, tuple(chosen), tuple(considered))


def add_mined(draft: Draft, mined: Mined) -> None:
    for step, rationale in steps_for(draft, mined.chosen):
        draft.add(step, rationale)


def rank_pairs(draft: Draft, operands: Sequence[str]) -> dict[tuple[str, str], float]:
    """Return each pair's share of what trees gain by splitting one below the other, best first."""
    if len(operands) < 2:
        return {}
    booster = boost(
        Table(draft.sample(operands), operands),
        draft.data.y,
        draft.cfg,
        max(10, _TREES // len(draft.data.y.slots())),
        max_depth=draft.cfg.stateful_fe.tgi_mining_depth,
        feature_fraction=0.7 if len(operands) > 5 else 1,
    )
    scores: dict[tuple[str, str], float] = defaultdict(float)

    def walk(node: dict[str, Any], above: frozenset[str]) -> None:
        if "split_feature" in node:
            name = operands[node["split_feature"]]
            for other in above - {name}:
                scores[min(name, other), max(name, other)] += node["split_gain"]
            walk(node["left_child"], above | {name})
            walk(node["right_child"], above | {name})

    for tree in booster.dump_model()["tree_info"]:
        walk(tree["tree_structure"], frozenset())
    ranked = sorted(scores, key=lambda pair: (-scores[pair], pair))
    total = sum(scores[pair] for pair in ranked)
    return {pair: scores[pair] / total for pair in ranked}
