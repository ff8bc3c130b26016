"""Every model that an experiment has trained, under its id, until it is pruned."""

from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import ClassVar

import pandas as pd

from ml4_assets.store.artifact import Artifact, find_manifest
from ml4_assets.store.catalogue import MODELS
from ml4_assets.store.manifest import Manifest
from ml4_assets.store.record import irreplaceable


@dataclass(frozen=True)
class StoredModel:
    """One file: a row of figures for SQL, the predictor, and what validated it."""

    INHERITED: ClassVar = {"place", "inputs", "created"}
    """What its manifest shares with the predictor's."""

    id: str
    path: Path
    manifest: Manifest

    def predictor(self) -> Artifact:
        """Return the predictor as it was published, and so with the same id."""
        facts = self.manifest.facts
        rows = pd.read_json(StringIO(facts["members"]), orient="table")
        fields = self.manifest.model_dump(include=self.INHERITED)
        return Artifact.of(rows, self.part("predictor"), facts=facts["predictor"], **fields)

    def part(self, name: str) -> dict[str, bytes]:
        """Return one of the archives in the file, which is empty if it is not there."""
        with irreplaceable():
            files = Artifact.read(self.path).files
        return {k.partition("/")[2]: v for k, v in files.items() if k.startswith(f"{name}/")}


def models_in(folder: Path) -> dict[str, StoredModel]:
    """Return an experiment's models by id, the newest first."""
    paths = folder.glob(f"{MODELS}/*.duckdb")
    found = [StoredModel(path.stem, path, own) for path in paths if (own := find_manifest(path))]
    return {m.id: m for m in sorted(found, key=lambda m: m.manifest.created, reverse=True)}
