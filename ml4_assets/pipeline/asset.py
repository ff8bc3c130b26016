"""The records that the table of assets is made of."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from ml4_assets.config.source import Location
from ml4_assets.evaluation.verdict import Verdict

if TYPE_CHECKING:  # so that reading the table imports no ML library
    import pandas as pd

    from ml4_assets.pipeline.run import Run

Value = TypeVar("Value")
Settings = tuple[str, ...]
"""Parts of the config: a whole `section`, or one `section.key`."""


@dataclass(frozen=True)
class Check(Generic[Value]):
    name: str
    description: str
    judge: Callable[["Run", Value], Verdict] | None = None
    """Judges a stage's value. Any other asset is judged by the code that builds it."""
    _: KW_ONLY
    blocking: bool = False
    settings: Settings = ()
    """An edit to these has the asset judged again, and no stage computed again."""


CHAIN: Check[Any] = Check(
    "fingerprint_chain",
    "What is stored matches its hashes, and the inputs that it names.",
    blocking=True,
)


@dataclass(frozen=True, eq=False)
class Asset:
    name: str
    description: str
    _: KW_ONLY
    job: str
    """Names the assets that are built in one run. They must have the same windows."""
    inputs: tuple["Asset", ...] = ()
    reads: tuple[Location, ...] = ()
    """The user's own tables. Those that are assets are its parents in Dagster too."""
    settings: Settings = ()
    """What can change its value."""
    checks: tuple[Check[Any], ...] = ()
    windows: Literal["data", "training"] | None = None
    """Which windows are its partitions, in an experiment that has any."""

    @property
    def stored_checks(self) -> dict[str, Check[Any]]:
        """Its checks by name, with the one that everything in the store has."""
        return {check.name: check for check in (*self.checks, CHAIN)}


@dataclass(frozen=True)
class Revision(Generic[Value]):
    """Updates a stage's stored value, if nothing changed but these settings and inputs."""

    apply: Callable[["Run", Value], Value]
    settings: Settings
    inputs: tuple[Asset, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Stage(Asset, Generic[Value]):
    """An asset that is computed from every cleaned row so far, and from earlier stages."""

    compute: Callable[["Run"], Value]
    rows: Callable[[Value], "pd.DataFrame"]
    """The value as SQL sees it."""
    checks: tuple[Check[Value], ...] = ()
    revision: Revision[Value] | None = None
    job: str = "train"
    windows: Literal["training"] | None = "training"

    def of(self, run: "Run") -> Value:
        value: Value = run.results[self.name]
        return value
