"""A categorical's numeric twins."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.config.encoding import EncoderCode
from ml4_assets.recipe import Output
from ml4_assets.steps.base import InnerFolds, Produced, by_name
from ml4_assets.steps.encoders.estimators import (
    library_table,
    mixed_effects,
    mixed_effects_shortfall,
    sigmoid_means,
    weight_of_evidence,
)
from ml4_assets.steps.relative import RelativeStep
from ml4_assets.steps.target import Target, slot_names
from ml4_assets.steps.vocabulary import Vocabulary


@dataclass(kw_only=True)
class TargetEncode(RelativeStep):
    """`<COL>_<CODE>`, and one `<COL>_<CODE>_<slot>` per class when there are three or more.

    Missing is a level of its own. A level that training never saw gets the prior, and a count of 0.
    Unless `gm_exact`, `GM` is approximate for a class target over 200 levels or 20,000 rows, and
    gives the prior to all but the 2,000 commonest levels.
    """

    kind = "target_encode"

    columns: tuple[str, ...]
    encoders: tuple[EncoderCode, ...] = ("TE", "CN")
    n_classes: int = 0
    min_samples_leaf: int = 20
    smoothing: float = 10
    prior_count: float = 20
    suffix: str = ""
    """Tells apart twins of one column that differ only in their smoothing."""
    own_row: bool = False
    """Whether `CN` counts a training row itself, where no key forbids that."""
    gm_exact: bool = False

    def outputs(self) -> list[Output]:
        return [Output(name=name, sources=(c,)) for c in self.columns for name in self._names[c]]

    def fit(self, columns: Columns, y: Target) -> None:
        slots = y.slots()
        self.tables_: dict[str, tuple[Vocabulary, Floats]] = {}
        for name in self.columns:
            vocabulary = Vocabulary(columns.levels(name))
            positions = vocabulary.locate(columns.levels(name))
            counts = np.bincount(positions, minlength=vocabulary.size)
            tables = [self._tables(code, positions, counts, y, slots) for code in self.encoders]
            self.tables_[name] = vocabulary, np.vstack(tables)
            if (
                "GM" in self.encoders
                and not self.gm_exact
                and (cause := mixed_effects_shortfall(counts, binary=self.n_classes > 0))
            ):
                self.degrade(cause, slot_names(f"{name}_GM{self.suffix}", self.n_classes))

    def transform(self, columns: Columns) -> Produced:
        found = [(columns.levels(name), *table) for name, table in self.tables_.items()]
        if columns.n_rows == 1 and found:
            cells = np.concatenate([t[:, known.position(c.first)] for c, known, t in found])
            return dict(by_name(self._output_names, cells[:, np.newaxis]))
        blocks = (tables.take(known.locate(column), axis=1) for column, known, tables in found)
        return dict(zip(self._output_names, chain.from_iterable(blocks), strict=True))

    def fit_transform(self, columns: Columns, y: Target, inner: InnerFolds) -> Produced:
        """Cross-fit on positions located once, which is a third cheaper than a copy per fold."""
        if not inner.folds:
            return super().fit_transform(columns, y, inner)
        y = self._by_period(y, inner)
        self.fit(columns, y)
        labels = [y[fold.train] for fold in inner.folds]
        slots = [part.slots() for part in labels]
        produced: dict[str, Floats] = {}
        for name, (vocabulary, served) in self.tables_.items():
            positions = vocabulary.locate(columns.levels(name))
            # Missing would mark the earliest rows out. As 0 they look like any new level.
            encoded = np.full((len(served), columns.n_rows), 0 if self.relative else np.nan, float)
            for fold, part, targets in zip(inner.folds, labels, slots, strict=True):
                fitting, held = positions.take(fold.train), positions.take(fold.valid)
                counts = np.bincount(fitting, minlength=vocabulary.size)
                tables = [self._tables(c, fitting, counts, part, targets) for c in self.encoders]
                for values, table in zip(encoded, np.vstack(tables), strict=True):
                    values[fold.valid] = table.take(held)
            produced.update(by_name(self._names[name], encoded))
            if "CN" in self.encoders and not inner.isolated:
                # Among exchangeable rows a count needs no folds, only the row itself left out: it
                # then means what it will mean for a new row.
                left_out = 0 if self.own_row else 1
                others = (np.bincount(positions) - left_out) / (columns.n_rows - left_out)
                produced[f"{name}_CN{self.suffix}"][:] = others[positions]
        return produced

    def _tables(
        self, code: EncoderCode, positions: Ints, counts: Ints, y: Target, slots: Floats
    ) -> Floats:
        """Return one encoder's lookup tables: a row per output, a column per vocabulary entry."""
        if code == "CN":
            return counts[np.newaxis] / len(positions)
        if code == "TE":
            sizes, sums = y.totals(positions, slots, len(counts))
            tables = sigmoid_means(sizes, sums, self.min_samples_leaf, self.smoothing)
        else:
            if code in ("WE", "GM"):  # these read the classes themselves
                slots = replace(y, periods=None).slots()
            tables = np.array([self._table(code, positions, counts, slot) for slot in slots])
        if self.relative:
            # The prior is 0 but for rounding, by which a tree could still tell the folds apart.
            tables[np.abs(tables) < 1e-9 * np.abs(tables).max()] = 0
        return tables

    def _table(self, code: EncoderCode, positions: Ints, counts: Ints, y: Floats) -> Floats:
        levels = np.arange(len(counts))
        match code:
            case "WE":
                return weight_of_evidence(positions, counts, y)
            case "GM":
                return mixed_effects(
                    positions, counts, y, binary=self.n_classes > 0, exact=self.gm_exact
                )
            case "ME":
                return library_table("MEstimateEncoder", positions, levels, y, m=self.prior_count)
            case "JS":
                return library_table("JamesSteinEncoder", positions, levels, y)
            case _:
                return library_table("LeaveOneOutEncoder", positions, levels, y)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        return {
            column: [
                name
                for code in self.encoders
                for name in slot_names(
                    f"{column}_{code}{self.suffix}", 0 if code == "CN" else self.n_classes
                )
            ]
            for column in self.columns
        }
