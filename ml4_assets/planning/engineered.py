"""The engineered pass: judge the columns that the recipe builds, and mine again from the best."""

import logging
import math
from collections import Counter
from collections.abc import Collection

import numpy as np

from ml4_assets.columns import Column, Columns, Levels
from ml4_assets.errors import Ml4Error, quoted
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.custom import custom_outputs
from ml4_assets.planning.families.twins import plan_twins
from ml4_assets.planning.mining import Mined, add_mined, mine
from ml4_assets.planning.pruning import Prune, probe_split, prune
from ml4_assets.recipe import Kind, Locus
from ml4_assets.splits import Fold
from ml4_assets.steps.basic.select import Select
from ml4_assets.steps.chain import Chain

logger = logging.getLogger(__name__)

_ROUNDS = 100


def judge(draft: Draft, *, measured: bool = True) -> Prune:
    """Rank the numbers and categories that all families see, on a run that is then discarded.

    What cannot be measured goes unjudged: the recipe may still train on all the rows. Unless
    ``measured``, only the ranking is wanted, and no cut is put to the probe.
    """
    from catboost import CatBoostError
    from lightgbm.basic import LightGBMError

    fold = probe_split(draft.data, draft.cfg)
    cfg = draft.cfg if measured else draft.cfg.updated(feature_selection={"fs_revert_margin": 0})
    columns = _built(draft, fold)
    numbers, categories = (
        [name for name in draft.of_kind(kind) if name in columns]
        for kind in (Kind.NUMBER, Kind.CATEGORY)
    )
    try:
        return prune(
            draft.data.having(columns.only([*numbers, *categories])),
            [*numbers, *categories],
            fold,
            cfg,
            rounds=_ROUNDS,
            protected={name for step in draft.steps for name in step.inputs}
            | custom_outputs(draft),
            numeric=numbers,
        )
    except (CatBoostError, LightGBMError) as error:
        logger.warning("The engineered columns could not be ranked, so all are kept: %s", error)
        return Prune()


def _built(draft: Draft, fold: Fold | None) -> Columns:
    """Run the shared steps. The probe's rows are encoded by a fit that never saw them."""
    data = draft.data
    fold = fold or Fold(np.arange(len(data)), np.arange(0))
    train, judged = data.take(fold.train), data.columns.take(fold.valid)
    fitted, inner, lost = train.columns, train.inner_folds(), set[str]()
    for step in (step for step in draft.steps if not step.families):
        try:
            if absent := lost.intersection(step.inputs):
                raise ValueError(f"it reads {quoted(sorted(absent))}")
            chain = Chain.of([step])
            fitted, judged = (
                chain.fit_transform(fitted, train.y, inner),
                chain.transform(judged) if judged.n_rows else judged,
            )
        except (Ml4Error, ValueError, ArithmeticError) as error:
            logger.warning("The step %r goes unjudged: %s", step.step_id, error)
            lost.update(output.name for output in step.outputs)
    if not judged.n_rows:
        return fitted
    # Rows on neither side are read by nothing, so any value will do for them.
    places = np.zeros(len(data), dtype=int)
    places[np.concatenate([fold.train, fold.valid])] = np.arange(len(train) + judged.n_rows)
    return Columns({name: _stacked(fitted[name], judged[name])[places] for name in fitted})


def _stacked(first: Column, second: Column) -> Column:
    if isinstance(first, Levels) and isinstance(second, Levels):
        return Levels.of([*first.strings(), *second.strings()])
    return np.concatenate([np.asarray(first), np.asarray(second)])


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
