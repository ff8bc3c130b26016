"""The meaning of a text, as a sentence model reads it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns, Floats, Levels, Strings
from ml4_assets.errors import InputError
from ml4_assets.steps.text.bags import once_per_column
from ml4_assets.steps.text.block import BlockStep, Vectors, some_values
from ml4_assets.steps.text.sentence_model import SentenceModel, is_folder, load_model
from ml4_assets.steps.threads import allowed_threads

_FITTED_VALUES = 10_000


@dataclass(kw_only=True)
class Embedding(BlockStep):
    """`<COL>_EMB_<i>`: the leading principal components of a sentence model's vectors."""

    kind = "embedding"
    suffix = "EMB"

    model: str

    def fit(self, columns: Columns) -> None:
        self.digest_: str | None = None
        values = some_values(columns.levels(self.column), _FITTED_VALUES)
        try:
            model = load_model(self.model, None)
        except InputError as error:
            self.degrade(str(error))
            return
        if len(values) < 2:
            self.degrade(f"{self.column!r} has too few texts to find components in")
            return
        self.digest_ = model.digest
        self.revision_ = None if is_folder(self.model) else model.folder.name
        vectors = _embed(model, values)
        self.centre_ = vectors.mean(axis=0)
        _, strengths, directions = np.linalg.svd(vectors - self.centre_, full_matrices=False)
        self.directions_ = directions[strengths > 1e-6][: self.width].T.copy()

    def encode(self, column: Levels) -> Vectors:
        if self.digest_ is None or not column.n_levels():
            return np.zeros((column.n_levels(), 0))
        components: Vectors = (_embed(self._model(), column) - self.centre_) @ self.directions_
        return components

    def _model(self) -> SentenceModel:
        remedy = (
            f"Scoring {self.column!r} needs the model it was trained with: restore it or refit."
        )
        try:
            model = load_model(self.model, self.revision_)
        except InputError as error:
            raise InputError(f"{remedy} Now {error}") from error
        if model.digest != self.digest_:
            raise InputError(f"{remedy} {self.model!r} has changed.")
        return model


def _embed(model: SentenceModel, column: Levels) -> Floats:
    known, held = _known(column.values, model.digest), column.compact().values
    new = [text for text in held if text not in known]
    with ThreadPoolExecutor(allowed_threads() if len(new) > 1 else 1) as pool:
        known.update(zip(new, pool.map(model.embed, new), strict=True))
    return np.array([known[text] for text in held], dtype=np.float64)


@once_per_column
def _known(values: Strings, digest: str) -> dict[str, Vectors]:
    """Return the vectors computed so far, which later fits on the column add to."""
    return {}
