"""A fitted model as users meet it: its copies, its file, and what it has learned."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import pandas as pd

from ml4_assets.archive import stored
from ml4_assets.columns.frames import Frame, named
from ml4_assets.config.training import DECISION_KEYS
from ml4_assets.errors import InputError, quoted
from ml4_assets.model import files
from ml4_assets.model.answers import FrameModel
from ml4_assets.model.history import with_history
from ml4_assets.model.insight import effects_table, notebook_view, segments_table
from ml4_assets.model.scorecard import points_table
from ml4_assets.spreadsheet import write_csv
from ml4_assets.steps.base import Degradation
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.related.database import Database
from ml4_assets.steps.related.lookups import Lookup, columns_needed


@stored("model")
@dataclass(frozen=True, eq=False, repr=False)
class Model(FrameModel):
    """Scores raw rows, from any number of threads. `ml4.fit` and `ml4.load` make one.

    Columns may come in any order, and extra ones are ignored. Results come in the library of the
    frame that was given; in pandas, on its index. The methods' examples go on from this one.

    Attributes
    ----------
    config : Ml4Config
        With every column's role filled in.
    recipe : FeatureRecipe
        The plan of its features.
    measures : dict
        The scores on the holdout, of this model as it was fitted without those rows.

    Examples
    --------
    >>> import ml4_assets as ml4
    >>> rows = pd.DataFrame({"price": np.arange(200) / 4, "shop": ["north", "south"] * 100})
    >>> rows["returned"] = rows["price"] + np.random.default_rng(0).normal(0, 15, 200) > 25
    >>> cfg = ml4.Ml4Config.preset("scorecard", data={"target_column": "returned"})
    >>> model = ml4.fit(rows, cfg)
    >>> model.input_names
    ['price', 'shop']
    """

    def __repr__(self) -> str:
        return (
            f"Model({self.config.target!r}, {self.recipe.problem_type}, {self.recipe.fingerprint})"
        )

    def _repr_html_(self) -> str:
        heading = f"A {self.recipe.problem_type} model of {self.config.target}"
        return notebook_view(heading, self.measures)

    def effects(self) -> pd.DataFrame:
        """Return how the prediction follows each main input, on the holdout.

        Returns
        -------
        DataFrame
            `column`, `value`, `class` (for a classifier) and `prediction`: the mean prediction or
            probability if every row had that value and kept its other cells.
        """
        return effects_table(self.measures)

    def segments(self) -> pd.DataFrame:
        """Return the groups of holdout rows on which the error is clearly worse than elsewhere.

        Returns
        -------
        DataFrame
            `segment` (its conditions, in words), `rows`, `error` and `error_elsewhere`. The error
            is log loss, or a regression's mean absolute error. It may have no rows.
        """
        return segments_table(self.measures)

    def with_history(self, frame: Frame) -> "Model":
        """Return a copy whose look-backs also see these rows, and their labels if given.

        Parameters
        ----------
        frame : pandas or Polars frame, or Arrow table
            The rows since training. Give all of an entity's rows for one timestamp together:
            those at a timestamp that the model holds are taken as repeats.

        Returns
        -------
        Model
            It can be saved. A row older than its history sees only the earlier rows of its batch.
        """
        if not self.reads_history:
            raise InputError(
                "This model has no look-backs, so history would change nothing. "
                "Score without it, or train with temporal.enabled."
            )
        frame = named(frame)
        chains = with_history(self.chain, self.local_chain, frame, self.config, self.recipe.classes)
        return replace(self, chain=chains[0], local_chain=chains[1])

    def with_tables(self, tables: Mapping[str, Any] | Database) -> "Model":
        """Return a copy that reads these related tables. A saved model holds none of them.

        Parameters
        ----------
        tables : mapping of str to frame
            Each of `tables_needed`, with its past as well as its newest rows. They are indexed
            now and not copied, so call this again when they change.

        Returns
        -------
        Model
        """
        if not (self.config.related.links or self.tables_needed):
            raise InputError(
                "This model reads no related tables, so they would change nothing. "
                "Score without them, or train with related.links."
            )
        database = tables if isinstance(tables, Database) else Database(tables)
        steps = (s.reading(database) if isinstance(s, Lookup) else s for s in self.chain.steps)
        return replace(self, chain=Chain(tuple(steps)))

    def with_decision(self, **settings: object) -> "Model":
        """Return a copy that decides under other settings, without training again.

        Parameters
        ----------
        **settings
            Any of `decision_metric`, `decision_threshold`, `costs` and `coverage`, as in the
            config's `training` section.

        Returns
        -------
        Model
            Its probabilities and values are the same. Its `measures` are not taken again.
        """
        if others := sorted(settings.keys() - DECISION_KEYS):
            raise InputError(
                f"{quoted(others)} is not one of {quoted(DECISION_KEYS)}. Train again."
            )
        cfg = self.config.updated(training=settings)
        decision = self.decision.under(cfg.training)
        return replace(self, config=cfg, settings=replace(self.settings, decision=decision))

    def points_table(
        self,
        *,
        base_score: float = 600,
        base_odds: float = 50,
        pdo: float = 20,
        csv: str | PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """Return a scorecard's points for each band.

        Parameters
        ----------
        base_score, base_odds : float
            At this score the odds against the positive class are ``base_odds`` to 1.
        pdo : float
            The points that double those odds.
        csv : path, optional
            A file to write the table to as well.

        Returns
        -------
        DataFrame
            `column`, `band`, `woe` and `points`. A row's score is `(base)` plus one band of each
            column. `(other)` is a level that training never saw.

        Examples
        --------
        >>> model.points_table()["column"].unique().tolist()
        ['(base)', 'price', 'shop']
        """
        if self.config.constraints.regulated_kind != "scorecard":
            raise InputError("Only a scorecard has points. Train with the preset `scorecard`.")
        table = points_table(
            self.members, self.local_chain, self.decision, base_score, base_odds, pdo
        )
        if csv is not None:
            write_csv(table, csv)
        return table

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, which `ml4.load` reads.

        Parameters
        ----------
        path : path
            The file, or a folder to hold `model.ml4`. A failure leaves an earlier file whole.

        Examples
        --------
        >>> model.save("returns.ml4")
        """
        files.save(self, path)

    @property
    def tables_needed(self) -> dict[str, list[str]]:
        """The related tables that scoring reads, each with the columns that it needs."""
        return columns_needed(step for step in self.chain.steps if isinstance(step, Lookup))

    def degradations(self) -> list[Degradation]:
        """Say where steps could not work as planned.

        Returns
        -------
        list of Degradation
            Each with its `kind` of step, its `cause` and its `columns`.
        """
        entries = [*self.chain.degradations(), *self.local_chain.degradations()]
        return list(dict.fromkeys([*entries, *self.settings.degradations]))


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote.

    An `NN` member is a pickle, and a user's own classes are imported: load such a model only from
    a source that you trust.

    Parameters
    ----------
    path : path
        The file, or a folder that holds `model.ml4`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import ml4_assets as ml4
    >>> rows = pd.DataFrame({"size": np.arange(60.0), "price": np.arange(60) + [0, 30] * 30})
    >>> cfg = ml4.Ml4Config(data={"target_column": "price"}, training={"models": ["LR"]})
    >>> ml4.fit(rows, cfg).save("price.ml4")
    >>> load("price.ml4").predict_interval(rows).columns.tolist()
    ['lower', 'upper']
    """
    model: Model = files.read(path)
    return model
