"""From training rows to a frozen recipe."""

from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns.frames import named
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.planning import families
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.engineered import drop_columns, feedback_round, judge
from ml4_assets.planning.families.clean import cleaner
from ml4_assets.planning.labelled import labelled, require_width
from ml4_assets.planning.mining import Mined, add_mined, mine, operand_pool
from ml4_assets.planning.pruning import Prune
from ml4_assets.planning.roles import resolve
from ml4_assets.planning.selection import Selection, select
from ml4_assets.recipe import FeatureRecipe, Kind
from ml4_assets.steps.basic.select import Select


class RecipePlanner:
    """Plans features on their own, for rows that the caller has set aside for training.

    It cuts no holdout and runs no check.

    Examples
    --------
    >>> X = pd.DataFrame({"shop": ["north", "south", "east"] * 40})
    >>> recipe = RecipePlanner().plan(X, [0, 1, 1, 0, 1] * 24)
    >>> recipe.provenance["shop_TE"]
    ('shop',)
    """

    def plan(self, X: pd.DataFrame, y: Any, cfg: Ml4Config | None = None) -> FeatureRecipe:
        """Choose the steps for these rows.

        Parameters
        ----------
        X : frame
            The columns, with any that split the rows.
        y : array-like
            A label for each row.
        cfg : Ml4Config, optional
            It need name no target.

        Returns
        -------
        FeatureRecipe
        """
        frame, cfg = with_target(X, y, cfg)
        return plan_rows(labelled(frame, cfg), cfg)


def with_target(X: pd.DataFrame, y: Any, cfg: Ml4Config | None) -> tuple[pd.DataFrame, Ml4Config]:
    """Join features and labels by position, and resolve the config on the result."""
    frame, cfg = named(X), cfg or Ml4Config()
    if y is None or len(y) != len(frame):
        raise InputError(f"There are {len(frame):,} rows. Give exactly one label for each.")
    name = cfg.data.target_column or "__target__"
    frame = frame.copy(deep=False)
    frame[name] = y.array if isinstance(y, pd.Series) else np.asarray(y).ravel()
    return frame, resolve(frame, cfg.updated(data={"target_column": name}))


def plan_rows(train: Dataset, cfg: Ml4Config) -> FeatureRecipe:
    if cfg.related.links:
        raise InputError(
            "Features of related tables need ml4.fit(rows, cfg, tables=...). Use that."
        )
    selection = select(train := train.rates(), cfg)
    return plan_recipe(train, cfg, selection, mine_pairs(train, cfg, selection))


def mine_pairs(train: Dataset, cfg: Ml4Config, selection: Selection) -> Mined:
    """Run the first mining round."""
    if not _mines(cfg):
        return Mined()
    draft = _open(train, cfg, selection)
    return mine(draft, operand_pool(draft), cfg.stateful_fe.tgi_max_total_candidates)


def plan_recipe(
    train: Dataset, cfg: Ml4Config, selection: Selection, mined: Mined
) -> FeatureRecipe:
    draft = _open(train, cfg, selection)
    if cfg.constraints.regulated_kind == "scorecard":
        for family in families.SCORECARD:
            family(draft)
        return draft.recipe()

    pool, draft.ranked_pairs = operand_pool(draft), list(mined.scores)
    add_mined(draft, mined)
    for family in families.AFTER_MINING:
        family(draft)
    require_width(len(draft.recipe().features()))

    settings = cfg.feature_selection
    wide = len(draft.of_kind(Kind.NUMBER)) > settings.fs_min_features
    prunes = settings.fs_enabled and settings.fs_engineered and wide
    mines_again = _mines(cfg) and cfg.stateful_fe.add_tgi_feedback_round
    pruned = judge(draft, measured=prunes) if prunes or mines_again else Prune()
    if mines_again:
        feedback_round(draft, pruned.ranking, mined, pool)
    _guard_monotone(draft)
    if not prunes:
        return draft.recipe()
    drop_columns(
        draft, pruned.dropped, "fs_engineered", "Engineered columns that added too little."
    )
    return draft.recipe().model_copy(
        update={
            "dropped_engineered_features": tuple(sorted(pruned.dropped)),
            "engineered_selection_probe": pruned.probe,
        }
    )


def _mines(cfg: Ml4Config) -> bool:
    return cfg.stateful_fe.add_tree_guided_interactions and not cfg.constraints.regulated_kind


def _open(train: Dataset, cfg: Ml4Config, selection: Selection) -> Draft:
    """Plan up to the point where mining begins."""
    draft = Draft(train, cfg, selection.survivors)
    looked_up = {name for step in selection.lookups for name in step.output_names()}
    exposure = tuple(filter(None, [cfg.data.exposure_column]))
    typed = {*selection.survivors, *exposure} - looked_up
    draft.add(cleaner(cfg, typed), "Types each column as it is declared.")
    for step in selection.lookups:
        draft.add(step, step.reason())
    if exposure:
        draft.add(Select(drop=exposure), "The exposure scales predictions, and is no feature.")
    draft.monotone = directions(draft)
    if not cfg.constraints.regulated_kind:
        for family in families.BEFORE_MINING:
            family(draft)
    return draft


def _guard_monotone(draft: Draft) -> None:
    """Drop what is derived from a constrained column and is not constrained itself."""
    recipe = draft.recipe()
    provenance = recipe.provenance
    derived = [
        name
        for name in recipe.features()
        if name not in draft.monotone and not draft.monotone.keys().isdisjoint(provenance[name])
    ]
    drop_columns(draft, derived, "monotone_guard", "These could undo a monotone constraint.")


def directions(draft: Draft) -> dict[str, int]:
    """Return the pinned directions, and those derived from clear trends if asked for."""
    settings, numbers = draft.cfg.constraints, draft.declared(draft.of_kind(Kind.NUMBER))
    if not settings.monotone and not settings.derive_monotone:
        return {}
    if draft.n_classes > 2:
        raise InputError("A multiclass prediction has no direction. Remove the monotone settings.")
    if others := sorted(set(settings.monotone) - set(numbers)):
        raise InputError(
            f"constraints.monotone names {quoted(others)}, which is not a numeric feature. "
            "List it under data.num_features, or remove the constraint."
        )
    derived = {}
    if settings.derive_monotone:
        frame = draft.sample(numbers).to_frame()
        trends = frame.corrwith(pd.Series(draft.data.y.values), method="spearman")
        clear = trends[trends.abs() >= settings.derive_min_correlation]
        derived = {name: 1 if trend > 0 else -1 for name, trend in clear.items()}
    return dict(sorted({**derived, **settings.monotone}.items()))
