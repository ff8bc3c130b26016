"""What goes into a build key besides the versions of the inputs."""

from collections.abc import Iterable
from datetime import datetime, time
from functools import cache
from hashlib import sha256
from importlib.metadata import version

from ml4_assets.config import Ml4Config
from ml4_assets.operations.experiment import CLEANED, RAW
from ml4_assets.operations.windows import now
from ml4_assets.pipeline.asset import Settings, Stage
from ml4_assets.pipeline.stages import DECIDING, UNREAD, assets_of
from ml4_assets.pipeline.tables import TABLE_PREFIX
from ml4_assets.plugins import source_of
from ml4_assets.store.manifest import LIMITS, Manifest, digest

REVISED = "revised"
"""Among a stage's inputs, the settings that its `Revision` applies."""


def settings(cfg: Ml4Config, name: str) -> dict[str, str]:
    """Return the versions of the config that matters to an asset, and of the code."""
    asset = assets_of(cfg)[name]
    versions = {"config": _version(cfg, asset.settings), "code": code_version()}
    if "custom" in asset.settings and (sources := _own_code(cfg)):
        versions["code"] += f"+{sha256(sources).hexdigest()[:12]}"
    if limits := tuple(setting for check in asset.checks for setting in check.settings):
        versions[LIMITS] = _version(cfg, limits)
    if isinstance(asset, Stage) and asset.revision:
        versions[REVISED] = _version(cfg, asset.revision.settings)
    return versions


def _own_code(cfg: Ml4Config) -> bytes:
    """Read the modules of the user's own steps and families."""
    steps = [source_of(own.step, "ml4_assets.steps") for own in cfg.custom.steps]
    families = [source_of(name, "ml4_assets.families") for name in cfg.families]
    return b"".join(steps + families)


def _version(cfg: Ml4Config, named: Settings) -> str:
    sections = cfg.model_dump(mode="json", include={name.partition(".")[0] for name in named})
    return digest(
        {
            setting: value
            for section, keys in sections.items()
            for key, value in (keys or {}).items()
            if (setting := f"{section}.{key}") in named
            or (section in named and setting not in (*UNREAD, *DECIDING))
        }
    )


@cache
def code_version() -> str:
    return version("ml4-assets")


def data_version(asset: str, manifest: Manifest) -> str:
    """Frames are known by their rows, so that an equal rebuild makes nothing else stale."""
    is_frame = asset in (RAW, CLEANED) or asset.startswith(TABLE_PREFIX)
    return manifest.content_hash if is_frame else manifest.build_key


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
