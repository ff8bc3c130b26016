"""Writing that no crash can tear, and no reader can block."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from ml4_assets.errors import Ml4Error

ASIDE = ".aside"
_ABANDONED_AFTER_SECONDS = 24 * 3600


class WriteError(Ml4Error):
    """The disk is full, or the place is read-only."""

    @classmethod
    def at(cls, path: Path, cause: BaseException) -> "WriteError":
        return cls(
            f"Cannot write {path} ({cause}). What was there before is intact. "
            "Free some space (`ml4 prune` removes old models) or make the folder writable, "
            "then try again."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a place beside ``path`` to write to, and rename it into place if all goes well."""
    aside = path.with_name(f".{uuid4().hex}{ASIDE}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield aside
            with aside.open("rb+") as written:
                os.fsync(written.fileno())
            aside.replace(path)
        finally:
            for leftover in path.parent.glob(f"{aside.name}*"):  # with DuckDB's log, if any
                leftover.unlink()
    except OSError as error:
        raise WriteError.at(path, error) from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as aside:
        aside.write_text(text, encoding="utf-8")


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[bool]:
    """Hold a lock that dies with its process. Yield whether it was got."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, blocking=wait)
    try:
        lock.acquire()
    except Timeout:
        pass
    except OSError as error:
        raise WriteError.at(path, error) from error
    try:
        yield lock.is_locked
    finally:
        lock.release()


def abandoned(folder: Path) -> list[Path]:
    """Find what killed writers left behind, sparing whatever a live one may still be writing."""
    horizon = time.time() - _ABANDONED_AFTER_SECONDS
    return [path for path in folder.rglob(f".*{ASIDE}*") if path.stat().st_mtime < horizon]
