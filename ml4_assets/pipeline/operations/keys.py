"""What goes into a build key besides the versions of the inputs."""

from datetime import datetime, time
from functools import cache
from importlib.metadata import version

from ml4_assets.config import Ml4Config
from ml4_assets.pipeline.operations.experiment import CHAMPION, CLEANED, PREDICTIONS, RAW
from ml4_assets.pipeline.operations.windows import now
from ml4_assets.pipeline.stages import STAGES
from ml4_assets.store.manifest import Manifest, digest

_SECTIONS = {
    RAW: ("source", "data", "split", "temporal", "checks"),
    CLEANED: ("data", "split", "temporal", "checks"),
    **{stage.name: stage.sections for stage in STAGES},
    PREDICTIONS: ("checks",),
    CHAMPION: (),
}
# Where the files are and how many threads work on them changes no result.
_IRRELEVANT = {"source": {"path"}, "training": {"num_cpus"}}


def settings(cfg: Ml4Config, asset: str) -> dict[str, str]:
    """Return the versions of the config that matters to an asset, and of the code."""
    document = cfg.model_dump(mode="json", include=set(_SECTIONS[asset]), exclude=_IRRELEVANT)
    return {"config": digest(document), "code": code_version()}


@cache
def code_version() -> str:
    return version("ml4-assets")


def data_version(asset: str, manifest: Manifest) -> str:
    """Frames are known by their rows, so that an equal rebuild makes nothing else stale."""
    return manifest.content_hash if asset in (RAW, CLEANED) else manifest.build_key


def as_of(
    cfg: Ml4Config, window_end: datetime | None, last_time: datetime | None
) -> datetime | None:
    """Return the moment at which labels must be final, or ``None`` if all are.

    While labels are still maturing it moves once a day, and the build key with it.
    """
    moment = now()
    if window_end and window_end <= moment:
        return window_end
    if last_time is None or last_time + cfg.split.label_delay <= moment:
        return None
    return datetime.combine(moment, time.min)
