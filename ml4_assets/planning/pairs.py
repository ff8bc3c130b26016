"""Rank pairs of columns by how much trees gain from splitting on one below the other."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ml4_assets.planning.draft import Draft
from ml4_assets.planning.instruments import Table, boost

_TREES = 40


def rank_pairs(draft: Draft, operands: Sequence[str]) -> dict[tuple[str, str], float]:
    """Return each pair's share of the total score, best first."""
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
