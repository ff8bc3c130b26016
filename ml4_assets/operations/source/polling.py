"""Tells the daemon when a database is worth a pass, from stamps that cost it next to nothing."""

import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ml4_assets.store.disk import write_text

# A table that never rests is read all the same, after so many settle times.
_LONGEST_WAIT = 30
# Some changes move no stamp: those to a foreign table, or a correction where only rows are counted.
_RECHECK_SECONDS = 3600


class _Seen(BaseModel):
    copies: str = ""
    """The version of the store's copies that the last scan left."""
    scanned: str = ""
    scanned_at: float = 0
    latest: str = ""
    latest_at: float = 0
    changing_since: float = 0


def is_due(folder: Path, stamp: str, copies: str, settle_seconds: float) -> bool:
    """Tell whether a database has changed and come to rest, or has not been checked for long."""
    seen, now = _Seen(), time.time()
    with suppress(OSError, ValueError):
        seen = _Seen.model_validate_json((folder / "seen.json").read_bytes())
    if copies != seen.copies or stamp == seen.scanned:
        return copies != seen.copies or now - seen.scanned_at >= _RECHECK_SECONDS
    if stamp != seen.latest:
        seen.latest, seen.latest_at, seen.changing_since = stamp, now, seen.changing_since or now
        write_text(folder / "seen.json", seen.model_dump_json())
    return now >= min(
        seen.latest_at + settle_seconds, seen.changing_since + _LONGEST_WAIT * settle_seconds
    )


def note_scan(folder: Path, stamp: str, copies: str) -> None:
    seen = _Seen(copies=copies, scanned=stamp, scanned_at=time.time())
    write_text(folder / "seen.json", seen.model_dump_json())
