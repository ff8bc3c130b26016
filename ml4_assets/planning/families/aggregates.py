"""Summaries of groups, for the pairs that the miner ranks highest."""

import math
from collections.abc import Iterable
from itertools import product

from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.steps.aggregates.cv_cat_num import CatNumAggregate
from ml4_assets.steps.aggregates.entity_cardinality import EntityCardinality
from ml4_assets.steps.aggregates.group_rank import GroupRank


def plan_aggregates(draft: Draft) -> None:
    cfg, categories = draft.cfg.stateful_fe, draft.operands(Kind.CATEGORY)
    numbers = draft.operands(Kind.NUMBER) if cfg.add_cv_cat_num or cfg.add_group_rank else []
    keys = [name for name in categories if name in (draft.cfg.data.key1, draft.cfg.data.key2)]
    pairs, keyed = _best_first(draft, numbers, categories), _best_first(draft, categories, keys)
    every = product(pairs, dict.fromkeys(cfg.cv_cat_num_aggregations))
    summaries = CatNumAggregate(
        terms=tuple((num, agg, cat) for (num, cat), agg in every)[: cfg.cv_cat_num_max_candidates],
        alpha=cfg.cv_cat_num_alpha,
        min_group_count=cfg.cv_cat_num_min_group_count,
    )
    ranks = GroupRank(
        pairs=pairs[: cfg.group_rank_max_candidates],
        grid_size=cfg.group_rank_grid_size,
        min_group_count=cfg.group_rank_min_group_count,
    )
    counts = EntityCardinality(
        pairs=keyed[: cfg.entity_cardinality_max_candidates],
        min_group_count=cfg.entity_cardinality_min_group_count,
        own_row=cfg.count_own_row,
    )
    order = "as the miner ranks them" if draft.ranked_pairs else "in name order"
    for wanted, step, reason in (
        (cfg.add_cv_cat_num, summaries, "What is typical of a row's category"),
        (cfg.add_group_rank, ranks, "Where a row stands within its category"),
        (cfg.add_entity_cardinality, counts, "How many values each entity has used"),
    ):
        if wanted and step.outputs():
            draft.add(step, f"{reason}, for pairs {order}.")


def _best_first(
    draft: Draft, values: Iterable[str], groups: Iterable[str]
) -> tuple[tuple[str, str], ...]:
    """Pair each value with each grouping column: the mined pairs by rank, then the rest by name."""
    places = {frozenset(pair): place for place, pair in enumerate(draft.ranked_pairs)}
    pairs = sorted((value, group) for value, group in product(values, groups) if value != group)
    return tuple(sorted(pairs, key=lambda pair: places.get(frozenset(pair), math.inf)))
