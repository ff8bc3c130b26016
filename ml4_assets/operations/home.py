"""A home's experiments: their names, and their YAML files."""

import re
import unicodedata
from pathlib import Path

from ml4_assets.errors import InputError, quoted

# DuckDB would take a schema of one of these names for a database of its own.
_RESERVED = {"catalogue", "file", "information_schema", "memory", "pg_catalog", "system", "temp"}


def config_path(home: Path, name: str) -> Path:
    return home / "experiments" / f"{name}.yaml"


def experiment_names(home: Path) -> list[str]:
    return sorted(path.stem for path in home.glob("experiments/[!.]*.yaml"))


def safe_name(text: str) -> str:
    """Make a name that serves unchanged as a folder, an SQL schema and a Dagster group."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"\W+", "_", plain).strip("_")[:64] or "experiment"
    return f"{name}_1" if name.lower() in _RESERVED else name


def find(home: Path, text: str) -> str | None:
    """Return the saved experiment that a user means. Like SQL, this ignores case."""
    names = experiment_names(home)
    alike = (name for name in names if name.lower() == safe_name(text).lower())
    return text if text in names else next(alike, None)


def require(home: Path, text: str) -> str:
    if name := find(home, text):
        return name
    names = experiment_names(home)
    raise InputError(
        f"There is no experiment {text!r} in {home}. "
        + (f"It has {quoted(names)}." if names else "Start one: `ml4 run DATA --target COLUMN`.")
    )
