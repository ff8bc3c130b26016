"""Scores several stored models on the rows that none of them learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ml4_assets.columns import Bools, Ints
from ml4_assets.columns.frames import frame_columns
from ml4_assets.errors import InputError, quoted
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model import Model
from ml4_assets.operations.experiment import RAW, RECIPE, Experiment
from ml4_assets.operations.models.keeping import Validation
from ml4_assets.operations.scoring.current import with_newest_tables, with_stored_tables
from ml4_assets.operations.source.row_ids import row_keys
from ml4_assets.operations.source.tables import stored_tables
from ml4_assets.pipeline import work
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.pipeline.run import Run
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.labelled import labelled
from ml4_assets.steps.related.database import Database
from ml4_assets.store.models import StoredModel

MIN_ROWS = 20
_POLICIES = ("random", "grouped", "forward", "grouped_forward")


class NotComparableError(InputError):
    """Models predict different things, or cannot be judged on the same rows."""


class NoUnseenRowsError(NotComparableError):
    """Too few rows are new to all the models."""


@dataclass(frozen=True, eq=False)
class ComparedModel:
    name: str
    """As a user would write it: `experiment@id`."""
    experiment: Experiment
    model: Model
    learned: Ints
    """The `row_keys` of the rows that ``model`` learned from."""

    @classmethod
    def of(cls, experiment: Experiment, stored: StoredModel, *, final: bool = False) -> Self:
        """Take the evaluation model or, if ``final``, the predictor that learned every row."""
        name = f"{experiment.name}@{stored.id}"
        if (validation := Validation.kept_with(stored)) is None:
            raise NotComparableError(
                f"{name} is from an earlier release, which did not record the rows that it learned "
                "from. Judge it on newer rows with `ml4 evaluate NAME DATA --model ID`."
            )
        model = stored.predictor().value() if final else validation.model
        if not model.tables_needed.keys() <= experiment.tables.keys():
            raise NotComparableError(f"{name} reads a table that the config no longer names.")
        learned = validation.labelled if final else validation.trained_on
        # A predictor is judged on new rows, whose events the store may not have yet.
        reading = with_newest_tables if final else with_stored_tables
        return cls(name, experiment, reading(model, experiment), learned)


def raw_rows(experiment: Experiment, keys: Sequence[str] | None = None) -> pd.DataFrame:
    """Return the rows of some partitions, or of all that passed their checks, as they were read."""
    if not (chosen := experiment.frames(RAW, keys)):
        raise NotComparableError(f"No rows are stored. Run `ml4 run {experiment.name}`.")
    return experiment.rows(RAW, chosen)


def on_unseen_rows(models: Sequence[ComparedModel], frame: pd.DataFrame) -> list[Scored]:
    """Score each model on the same rows, whose labels and weights are as the first reads them.

    Where any model declares groups or times, a row must also be of a group that is new to all of
    them, or later than all that they learned.
    """
    _require_one_target(models)
    views, learned = zip(*(_read(each, frame) for each in models), strict=True)
    seen = np.logical_or.reduce(learned)
    unseen = np.logical_and.reduce([_apart(view, seen) for view in views])
    if unseen.sum() < MIN_ROWS:
        raise NoUnseenRowsError(
            f"Only {unseen.sum()} labelled rows are new to all of "
            f"{quoted(each.name for each in models)}, and it takes {MIN_ROWS}. Train them with "
            "the same `split` settings, or give newer labelled rows with --on DATA."
        )
    # Of several splits, the strictest says which rows err together.
    keyed = max(views, key=_strictness)
    order = np.flatnonzero(unseen)
    data = replace(_at(views[0], order), isolation=_at(keyed, order).isolation)
    found = []
    for each, own in zip(models, learned, strict=True):
        # Rows that are not judged may still be the past of those that are.
        rows = np.flatnonzero(~own) if each.model.reads_history else order
        scores = each.model.predict_columns(frame_columns(frame.take(rows), each.model.input_names))
        found.append(Scored(data, scores[np.searchsorted(rows, order)], each.model.decision))
    return found


def on_one_split(pair: Sequence[ComparedModel], frame: pd.DataFrame) -> list[ComparedModel]:
    """Fit the one with the looser split again, on the rows that the other learned from."""
    views, learned = zip(*(_read(each, frame) for each in pair), strict=True)
    at = int(_strictness(views[1]) < _strictness(views[0]))
    model, experiment, rows = pair[at].model, pair[at].experiment, learned[1 - at]
    cleaned, tables = clean_frame(frame, model.config), Database(stored_tables(experiment))
    run = Run(model.config, cleaned[rows], None, tables, {RECIPE: model.recipe})
    fitted = run.with_tables(work.predictor(run, model.recipe, model, {}))
    keys = row_keys(cleaned, model.config)[rows]
    refitted = ComparedModel(f"{pair[at].name}, refitted", experiment, fitted, keys)
    return [refitted if each is pair[at] else each for each in pair]


def _strictness(view: Dataset) -> int:
    return _POLICIES.index(view.isolation.policy)


def _require_one_target(models: Sequence[ComparedModel]) -> None:
    def target(each: ComparedModel) -> str:
        classes = each.model.recipe.classes
        return repr(each.model.config.target) + (f" as {quoted(classes, 100)}" if classes else "")

    for other in models[1:]:
        if target(other) != target(models[0]):
            raise NotComparableError(
                f"{models[0].name} predicts {target(models[0])}, and {other.name} {target(other)}. "
                "Compare models of one target, with the same classes in the same order."
            )


def _read(each: ComparedModel, frame: pd.DataFrame) -> tuple[Dataset, Bools]:
    """Return the rows with final labels as a model reads them, and mark those that it learned."""
    cfg, as_of = each.model.config, each.experiment.cfg.operations.as_of
    try:
        cleaned = clean_frame(frame, cfg)
        data = labelled(cleaned, cfg, as_of, each.model.recipe.classes)
    except InputError as error:
        raise NotComparableError(f"{each.name} cannot be judged on these rows. {error}") from error
    learned = pd.Series(row_keys(cleaned, cfg)).isin(each.learned).to_numpy()
    return data.having(data.columns.only([])), learned


def _apart(view: Dataset, seen: Bools) -> Bools:
    """Mark the frame's labelled rows that one model's split would keep apart from those seen."""
    keys, known = view.isolation, seen[view.origin]
    apart = ~known
    if keys.groups is not None:
        apart &= ~np.isin(keys.groups, keys.groups[known])
    if keys.times is not None and known.any():
        apart &= keys.times > keys.times[known].max() + keys.delay
    marked = np.zeros(len(seen), dtype=bool)
    marked[view.origin] = apart
    return marked


def _at(view: Dataset, rows: Ints) -> Dataset:
    """Take rows by their positions in the frame."""
    return view.take(pd.Index(view.origin).get_indexer(pd.Index(rows)))
