"""Tells the daemon when a database is worth a pass, from stamps that cost it next to nothing."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.opening import source_of
from ml4_assets.sources.source import version_of
from ml4_assets.store.disk import write_text
from ml4_assets.store.manifest import digest

# A table that never rests is read all the same, after so many settle times.
_LONGEST_WAIT = 30
# Some changes move no stamp: those to a foreign table, or a correction where only rows are counted.
_RECHECK_SECONDS = 3600


class _Seen(BaseModel):
    result: str
    """What the last pass gave."""
    passed: str
    passed_at: float
    latest: str = ""
    latest_at: float = 0
    changing_since: float = 0


def poll(
    path: Path,
    stamp: str,
    settle_seconds: float | None,
    full_pass: Callable[[], str],
    expected: str | None = None,
) -> str:
    """Return the result of the last ``full_pass``, which is kept at ``path``, or of a new one.

    One is made once the stamp has moved and come to rest, if the last is old or its result is not
    as ``expected``, and always without ``settle_seconds``.
    """
    seen, now = _read(path), time.time()
    if seen and settle_seconds is not None and expected in (None, seen.result):
        due = seen.passed_at + _RECHECK_SECONDS
        if stamp not in (seen.passed, seen.latest):
            seen.latest, seen.latest_at = stamp, now
            seen.changing_since = seen.changing_since or now
            write_text(path, seen.model_dump_json())
        if stamp != seen.passed:
            rested = seen.latest_at + settle_seconds
            due = min(rested, seen.changing_since + _LONGEST_WAIT * settle_seconds)
        if now < due:
            return seen.result
    seen = _Seen(result=full_pass(), passed=stamp, passed_at=now)
    write_text(path, seen.model_dump_json())
    return seen.result


def polled_version(experiment: Experiment, location: Location, settle_seconds: float | None) -> str:
    """Bring up to date the version of rows that the store keeps no copy of."""
    source = source_of(experiment, location)
    if source.changed_at() is not None:
        return source.stamp()
    path = _place(experiment, location)
    try:
        return poll(path, source.stamp(), settle_seconds, lambda: version_of(source))
    except InputError:
        path.unlink(missing_ok=True)  # so that `known_version` meets the fault too
        raise


def known_version(experiment: Experiment, location: Location) -> str:
    """Return that version without asking a database, if it has been polled before."""
    seen = _read(_place(experiment, location))
    return seen.result if seen else polled_version(experiment, location, None)


def _place(experiment: Experiment, location: Location) -> Path:
    return experiment.copies / f"{digest(location.model_dump())[:32]}.json"


def _read(path: Path) -> _Seen | None:
    with suppress(OSError, ValueError):
        return _Seen.model_validate_json(path.read_bytes())
    return None
