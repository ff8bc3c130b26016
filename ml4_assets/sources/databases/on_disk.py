"""What can be told of files, and of databases in them, without opening them."""

import os
from contextlib import suppress
from pathlib import Path


def file_stamp(path: Path) -> list[int]:
    """Return what a write changes: the size and times of the file, and of a database's log."""
    stat = path.stat()
    stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    for ending in ("-wal", ".wal"):
        with suppress(OSError):
            log = Path(f"{path}{ending}").stat()
            stamp += [log.st_size, log.st_mtime_ns] if log.st_size else []
    return stamp


def is_open_in_sqlite(path: Path) -> bool:
    """Tell whether SQLite may hold locks on a file. Closing it would drop this process's own."""
    return any(os.path.exists(f"{path}{end}") for end in ("-shm", "-journal"))  # noqa: PTH110
