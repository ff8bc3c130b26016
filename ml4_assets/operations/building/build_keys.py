"""What goes into a build key besides the versions of the inputs."""

from collections.abc import Iterable
from datetime import datetime, time
from functools import cache
from importlib.metadata import version
from typing import Any

from ml4_assets.config import Ml4Config
from ml4_assets.operations.experiment import CHAMPION, CLEANED, HOLDOUT, PREDICTIONS, RAW
from ml4_assets.operations.windows import now
from ml4_assets.pipeline.stages import STAGES
from ml4_assets.store.manifest import Manifest, digest

_TYPING = {"data": True, "temporal": True, "split": {"time_column", "group_column"}}
_SECTIONS: dict[str, dict[str, Any]] = {
    RAW: {**_TYPING, "source": True, "checks": {"max_unreadable_share"}},
    CLEANED: {**_TYPING, "checks": {"allow_leaks"}},
    **{stage.name: dict.fromkeys(stage.sections, True) for stage in STAGES},
    PREDICTIONS: {"checks": {"max_drift", "max_decay"}},
    CHAMPION: {},
}
_SECTIONS[HOLDOUT]["checks"] = {"allow_leaks"}
# Where the files are and how many threads work on them changes no result.
_IRRELEVANT = {"source": {"path", "labels"}, "training": {"num_cpus"}}


def settings(cfg: Ml4Config, asset: str) -> dict[str, str]:
    """Return the versions of the config that matters to an asset, and of the code."""
    document = cfg.model_dump(mode="json", include=_SECTIONS[asset], exclude=_IRRELEVANT)
    return {"config": digest(document), "code": code_version()}


@cache
def code_version() -> str:
    return version("ml4-assets")


def data_version(asset: str, manifest: Manifest) -> str:
    """Frames are known by their rows, so that an equal rebuild makes nothing else stale."""
    return manifest.content_hash if asset in (RAW, CLEANED) else manifest.build_key


def as_of(cfg: Ml4Config, frames: Iterable[Manifest], end: datetime | None) -> datetime | None:
    """Return the moment at which the labels of cleaned frames must be final, if not all are.

    It is the window's end, or `operations.as_of` if that is earlier. Until then it moves once a
    day, and the build key with it.
    """
    last_times = [found.facts["last_time"] for found in frames if "last_time" in found.facts]
    end = min(end or datetime.max, cfg.operations.as_of or datetime.max)
    moment = min(now(), end)
    if all(datetime.fromisoformat(last) + cfg.split.label_delay <= moment for last in last_times):
        return None
    return moment if moment == end else datetime.combine(moment, time.min)
