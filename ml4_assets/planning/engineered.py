"""The engineered pass: judge the columns that the recipe builds, and mine again from the best."""

import math
from collections import Counter
from collections.abc import Collection

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.twins import plan_twins
from ml4_assets.planning.mining import Mined, add_mined, mine
from ml4_assets.planning.pruning import Prune, probe_split, prune
from ml4_assets.recipe import Kind, Locus
from ml4_assets.steps.basic.select import Select
from ml4_assets.steps.chain import Chain

_ROUNDS = 100


def judge(draft: Draft) -> Prune:
    """Rank every shared numeric column, on a run of the whole recipe that is then discarded."""
    data, names = draft.data, draft.of_kind(Kind.NUMBER)
    fold = probe_split(data, draft.cfg)
    train = data if fold is None else data.take(fold.train)
    chain = Chain.of(step for step in draft.steps if not step.families)
    columns = chain.fit_transform(train.columns, train.y, train.inner_folds())
    if fold is not None:
        # The probe's rows are encoded as scored rows are: by a fit that never saw them.
        judged = chain.transform(data.columns.take(fold.valid))
        whole = {name: np.full(len(data), np.nan) for name in names}
        for name, values in whole.items():
            values[fold.train], values[fold.valid] = columns[name], judged[name]
        columns = Columns(whole)
    read = {name for step in draft.steps for name in step.inputs}
    return prune(
        data.having(columns), names, fold, draft.cfg, rounds=_ROUNDS, protected=read, numeric=names
    )


def feedback_round(draft: Draft, ranking: list[str], first: Mined, pool: list[str]) -> None:
    """Mine the operands whose engineered columns stand highest, skipping pairs already tried."""
    settings, provenance = draft.cfg.stateful_fe, draft.recipe().provenance
    credit = Counter[str]()
    for position, name in enumerate(ranking):
        for root in provenance[name]:
            credit[root] = max(credit[root], len(ranking) - position)
    pool = sorted(pool, key=lambda name: -max(credit[root] for root in provenance[name]))
    best = pool[: max(2, math.ceil(len(pool) * settings.tgi_feedback_top_operand_fraction))]
    add_mined(
        draft, mine(draft, sorted(best), settings.tgi_round2_max_candidates, first.considered)
    )
    plan_twins(draft)


def drop_columns(draft: Draft, names: Collection[str], step_id: str, rationale: str) -> None:
    """Remove columns in the locus that makes them, and any step that is left with no purpose."""
    loci = {output.name: step.locus for step in draft.steps for output in step.outputs}
    read: set[str] = set()
    for step in reversed(list(draft.steps)):
        if step.outputs and all(o.name in names and o.name not in read for o in step.outputs):
            draft.steps.remove(step)
            continue
        read.update(step.inputs)
        if step.locus is Locus.FOLD_LOCAL:
            # What a fold-local step reads must outlast the GLOBAL drop.
            loci |= dict.fromkeys(step.inputs, Locus.FOLD_LOCAL)
    for locus, suffix in ((Locus.GLOBAL, ""), (Locus.FOLD_LOCAL, "_fold_local")):
        if drop := tuple(sorted(name for name in names if loci[name] is locus)):
            draft.add(Select(drop=drop), rationale, locus=locus, step_id=step_id + suffix)
