"""Which files a source names."""

import glob
import os
from pathlib import Path

from ml4_assets.errors import InputError

Source = str | os.PathLike[str]


def find_files(source: Source) -> list[Path]:
    """List a file, the tables in a folder, or the matches of a glob, in name order."""
    path = Path(source).expanduser()
    if path.is_file():
        return [path]
    found = path.rglob("*") if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = sorted(p for p in found if p.is_file() and not p.name.startswith((".", "~", "_")))
    if not files:
        raise InputError(f"There is no table at {str(source)!r}. Name a file, a folder or a glob.")
    return files
