"""A home's experiments: their names, and their YAML files."""

import re
import unicodedata
from pathlib import Path

from ml4_assets.errors import InputError, quoted

_SUFFIXES = (".yaml", ".yml")
# DuckDB would take a schema of one of these names for a database of its own.
_RESERVED = {"catalogue", "file", "information_schema", "memory", "pg_catalog", "system", "temp"}


def config_path(home: Path, name: str) -> Path:
    paths = [home / "experiments" / f"{name}{suffix}" for suffix in _SUFFIXES]
    if len(found := [path for path in paths if path.exists()]) > 1:
        raise InputError(f"{found[0]} and {found[1].name} name one experiment. Remove one.")
    return (found or paths)[0]


def experiment_names(home: Path) -> list[str]:
    return sorted({p.stem for p in home.glob("experiments/[!.]*") if p.suffix in _SUFFIXES})


def safe_name(text: str) -> str:
    """Make a name that serves unchanged as a folder, an SQL schema and a Dagster group."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"\W+", "_", plain).strip("_")[:64] or "experiment"
    return f"{name}_1" if name.lower() in _RESERVED else name


def checked_name(name: str) -> str:
    if name != safe_name(name):
        raise InputError(
            f"{name!r} cannot name an experiment. Use letters, digits and underscores, "
            f"as in {safe_name(name)!r}."
        )
    return name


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
