"""Whether mined candidates, or other new columns, lower a held-out loss."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ml4_assets.columns import Columns, Floats, Matrix
from ml4_assets.planning.candidates import Candidate, steps_for
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.twins import twin_encoder
from ml4_assets.planning.instruments import held_out_errors, row_losses
from ml4_assets.recipe import Kind
from ml4_assets.splits import Fold
from ml4_assets.steps.chain import Chain

_FOLDS = 4
_JUDGED_ROWS = 6_000
_MIN_ROWS = 500
_BLOCKS = 20


class Features:
    """Operands and candidates as models will see them: a number itself, a category's twins."""

    def __init__(self, draft: Draft, operands: Sequence[str], found: Sequence[Candidate]) -> None:
        read = {name for c in found for name in (*c.pair, *c.operands) if name in draft.kinds}
        base = sorted({*operands, *read})
        steps = [step for step, _ in steps_for(draft, found)]
        kinds = {name: draft.kinds[name] for name in base}
        kinds |= {output.name: output.kind for step in steps for output in step.outputs()}
        owners = [*operands, *(candidate.name for candidate in found)]
        categories = [name for name in owners if kinds[name] is Kind.CATEGORY]
        twins = twin_encoder(draft, categories, ("TE", "CN"))
        self.names = {name: [name] if kinds[name] is Kind.NUMBER else [] for name in owners}
        """The numeric columns that stand for each operand or candidate."""
        for output in twins.outputs():
            self.names[output.sources[0]].append(output.name)
        self._twins = Chain((twins,))
        self._data = draft.data.having(Chain(tuple(steps)).fit_transform(draft.sample(base)))

    @property
    def all_names(self) -> list[str]:
        return [name for names in self.names.values() for name in names]

    def whole(self) -> Columns:
        """Return the columns of every row, with twins encoded out of fold."""
        data = self._data
        return self._twins.fit_transform(data.columns, data.y, data.inner_folds())

    def apart(self, fold: Fold) -> tuple[Matrix, Matrix]:
        """Return a fold's two matrices. Its judged rows are encoded as scored rows are."""
        train = self._data.take(fold.train)
        fitted = self._twins.fit_transform(train.columns, train.y, train.inner_folds())
        judged = self._twins.transform(self._data.columns.take(fold.valid))
        origins = fitted.origins(self.all_names)
        return fitted.matrix(self.all_names, origins), judged.matrix(self.all_names, origins)


class Trial:
    """Admits groups of candidates in turn, each only if it adds to those before it."""

    def __init__(
        self, draft: Draft, operands: Sequence[str], least_gain: float, folds: Sequence[Fold] = ()
    ) -> None:
        self.accepted: list[Candidate] = []
        self.gains: list[float] = []
        """The share of the loss that each accepted group took away."""
        self._draft, self._least_gain = draft, least_gain
        folds = folds or draft.data.isolation.bag(_FOLDS)[::-1]
        # Only as many folds as it takes to judge enough rows, the latest first.
        self.folds = folds[: math.ceil(_JUDGED_ROWS / len(folds[0].valid))]
        self.judged = np.concatenate([fold.valid for fold in self.folds])
        self.blocks = draft.data.isolation.take(self.judged).blocks(_BLOCKS)
        features = Features(draft, operands, [])
        self._matrices = [features.apart(fold) for fold in self.folds]
        self.errors = self._measure(self._matrices)
        """What the columns so far leave unexplained in the judged rows, a row for each slot."""

    @staticmethod
    def is_possible(draft: Draft) -> bool:
        return len(draft.data) >= _MIN_ROWS and bool(draft.data.isolation.bag(_FOLDS))

    def admit(self, group: Sequence[Candidate], n_errors: int) -> str | None:
        """Accept the group if it gains by ``n_errors`` standard errors, or return why not."""
        refusal = self.admit_columns(Features(self._draft, [], group).apart, n_errors)
        self.accepted += [] if refusal else group
        return refusal

    def admit_columns(
        self, apart: Callable[[Fold], tuple[Matrix, Matrix]], n_errors: int
    ) -> str | None:
        """Do the same for any columns, which ``apart`` gives for a fold's two sides."""
        matrices = [
            (np.hstack([train, more_train]), np.hstack([judged, more_judged]))
            for (train, judged), (more_train, more_judged) in zip(
                self._matrices, map(apart, self.folds), strict=True
            )
        ]
        errors = self._measure(matrices)
        before, after = (row_losses(e, self._draft.n_classes) for e in (self.errors, errors))
        gains = (before - after) / (before.mean() or 1)
        # Rows of one day or group err together, so the standard error is taken over blocks.
        error = np.linalg.norm(np.bincount(self.blocks, gains - gains.mean())) / len(gains)
        if gains.mean() - n_errors * error < self._least_gain:
            return f"no sure gain in held-out loss ({gains.mean():.2%})"
        self.gains.append(float(gains.mean()))
        self._matrices, self.errors = matrices, errors
        return None

    def _measure(self, matrices: list[tuple[Matrix, Matrix]]) -> Floats:
        y, cfg = self._draft.data.y, self._draft.cfg
        return np.hstack(
            [
                held_out_errors(train, y[fold.train], judged, y[fold.valid], cfg)
                for fold, (train, judged) in zip(self.folds, matrices, strict=True)
            ]
        )
