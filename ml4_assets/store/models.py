"""Every model that an experiment has trained, under its id, until it is pruned."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

from ml4_assets.errors import CheckFailedError
from ml4_assets.store import catalogue
from ml4_assets.store.artifact import Artifact, BrokenChainError
from ml4_assets.store.manifest import Manifest
from ml4_assets.store.record import model_id, window_of
from ml4_assets.store.slot import cached_manifest

Files = Mapping[str, bytes]
_PREDICTOR = "predictor"
_INHERITED = {"slot", "inputs", "created"}


@dataclass(frozen=True)
class StoredModel:
    """One file: a row of figures for SQL, the predictor, and whatever was kept beside it."""

    path: Path
    manifest: Manifest

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def window(self) -> str:
        return window_of(self.id)

    @property
    def figures(self) -> dict[str, Any]:
        """Its row in the view `models`."""
        return dict(self.manifest.facts["figures"])

    def predictor(self) -> Artifact:
        """Return the predictor as it was published, and so with the same id."""
        facts = self.manifest.facts
        rows = pd.read_json(StringIO(facts["members"]), orient="table")
        fields = self.manifest.model_dump(include=_INHERITED)
        return Artifact.of(rows, self.parts()[_PREDICTOR], facts=facts[_PREDICTOR], **fields)

    def parts(self) -> dict[str, dict[str, bytes]]:
        """Return the archives in the file, by name."""
        try:
            files = Artifact.read(self.path).files
        except BrokenChainError as error:
            raise CheckFailedError(
                f"{self.path} {error.fault}. Restore it from a backup, or remove it."
            ) from error
        parts: dict[str, dict[str, bytes]] = {}
        for name, content in files.items():
            part, _, file = name.partition("/")
            parts.setdefault(part, {})[file] = content
        return parts


@dataclass(frozen=True)
class ModelStore:
    home: Path
    experiment: str

    def newest_first(self) -> list[StoredModel]:
        found = (self.get(path.stem) for path in self._folder.glob("*.duckdb"))
        return sorted(filter(None, found), key=lambda model: model.manifest.created, reverse=True)

    def get(self, identity: str) -> StoredModel | None:
        path = self._folder / f"{Path(identity).name}.duckdb"
        with suppress(BrokenChainError):
            return StoredModel(path, cached_manifest(path)) if path.exists() else None
        return None

    def keep(
        self, predictor: Artifact, window: str, figures: dict[str, Any], beside: Mapping[str, Files]
    ) -> None:
        """Add a predictor, with figures that JSON can hold and any further archives."""
        own, identity = predictor.manifest, model_id(window, predictor.manifest)
        figures = {"model_id": identity, **figures}
        parts = {_PREDICTOR: predictor.files, **beside}
        files = {f"{part}/{name}": parts[part][name] for part in parts for name in parts[part]}
        members = predictor.rows.to_json(orient="table", index=False, double_precision=15)
        facts = {"figures": figures, "members": members, _PREDICTOR: own.facts}
        rows = pd.DataFrame([figures]).assign(trained_at=own.created)
        kept = Artifact.of(rows, files, facts=facts, **own.model_dump(include=_INHERITED))
        kept.write(self._folder / f"{identity}.duckdb", window)
        catalogue.refresh(self.home)

    @property
    def _folder(self) -> Path:
        return self.home / catalogue.STORE / self.experiment / catalogue.MODELS
