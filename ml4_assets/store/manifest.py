"""What a stored file says about itself."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

LIMITS = "limits"
"""Among an asset's inputs, the settings that only its checks read."""


def digest(document: object) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def build_key(inputs: dict[str, str]) -> str:
    """Name a value by what it is computed from. Judging it again leaves it the same value."""
    return digest({name: version for name, version in inputs.items() if name != LIMITS})


class Finding(BaseModel):
    """A check's verdict, as it is kept."""

    model_config = ConfigDict(frozen=True)

    name: str
    passed: bool | None
    """``None`` if the check did not run."""
    blocking: bool
    """Whether a failure keeps the asset from being published."""
    message: str
    columns: tuple[str, ...] = ()

    @property
    def failed(self) -> bool:
        return self.passed is False

    @property
    def blocks(self) -> bool:
        return self.blocking and self.failed


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants", serialize_by_alias=True)

    place: str = Field(validation_alias=AliasChoices("place", "slot"), serialization_alias="slot")
    """``experiment/asset/partition``: the one place where the file belongs."""
    inputs: dict[str, str]
    """The versions of the inputs, of the config that matters, and of the code."""
    content_hash: str = ""
    n_rows: int = 0
    file_hashes: dict[str, str] = {}
    skipped: str | None = None
    """Why there was nothing to build."""
    pruned: bool = False
    findings: tuple[Finding, ...] = ()
    facts: dict[str, Any] = {}
    """What others need to know without loading the asset."""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def build_key(self) -> str:
        return build_key(self.inputs)

    @property
    def checksum(self) -> str:
        """Tells this very file from any other, even one built from the same inputs."""
        return digest(self.model_dump_json())

    @property
    def window(self) -> str:
        """The training window of a predictor, or of the one that this is a copy of."""
        return self.inputs.get("model") or self.place.rpartition("/")[2]

    @property
    def model_id(self) -> str:
        """Names a model by its own bytes too, since a correction gives its window another."""
        return f"{self.window}@{digest(self.file_hashes)[:12]}"


def window_of(model_id: str) -> str:
    return model_id.partition("@")[0]
