"""Classes from users' own packages, found by entry point or as `package.module:Class`."""

import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from ml4_assets.errors import InputError

_Base = TypeVar("_Base")


def class_name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def load_class(name: str, bases: tuple[type[_Base], ...], group: str = "") -> type[_Base]:
    """Import a subclass of one of ``bases``, named in full or by an entry point of ``group``."""
    wanted = " or ".join(base.__name__ for base in bases)
    if (point := _entry_point(name, group)) is None:
        raise InputError(
            f"There is no {wanted} named {name!r}. Correct the name, install the package that "
            "provides it, or write it as `package.module:Class`."
        )
    try:
        found = point.load()
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"The {wanted} {name!r} cannot be imported ({error}). Install the package that "
            f"holds {point.module!r}, or put its folder on PYTHONPATH."
        ) from error
    if not (isinstance(found, type) and issubclass(found, bases)):
        raise InputError(f"{name!r} is not a subclass of {wanted}. Name a class that is.")
    return found


def load_stored_class(name: str, bases: tuple[type[_Base], ...]) -> type[_Base]:
    """Import a class that a file names, and not the user.

    Importing runs code, so it is done only in a package that was written to extend this one.
    """
    module = name.partition(":")[0]
    if module not in sys.modules and _may_name_a_class(name) and _is_a_stranger(module):
        raise InputError(
            f"The file names {name!r}, whose package does not use ml4_assets, so it is not "
            f"imported. If you trust the file, import {module} before loading it."
        )
    return load_class(name, bases)


def source_of(name: str, group: str) -> bytes:
    """Read the module that a class is named in, if it is a user's and is there. Nothing is run."""
    point = _remembered_entry_point(name, group)
    return b"".join(path.read_bytes() for path in _sources(point.module)) if point else b""


def _entry_point(name: str, group: str) -> EntryPoint | None:
    if ":" in name:
        return EntryPoint(name, name, group) if _may_name_a_class(name) else None
    return next(iter(entry_points(group=group, name=name)), None)


_remembered_entry_point = cache(_entry_point)


def _is_a_stranger(module: str) -> bool:
    top = module.partition(".")[0]
    return bool(find_spec(top)) and not any(b"ml4_assets" in p.read_bytes() for p in _sources(top))


def _sources(module: str) -> list[Path]:
    """Find a module's file, or all of a package's, without importing the packages above it."""
    top, *parts = module.split(".")
    if top == "__main__" or (found := find_spec(top)) is None:
        return []
    if not found.submodule_search_locations:
        return [Path(found.origin)] if found.has_location and found.origin else []
    places = [Path(folder, *parts) for folder in found.submodule_search_locations]
    files = [file for place in places for file in (place.with_suffix(".py"), *place.rglob("*.py"))]
    return sorted(filter(Path.is_file, files))


def _may_name_a_class(name: str) -> bool:
    """A stored name must not start a program: no `__main__` of a package, no standard module."""
    module, _, attribute = name.partition(":")
    parts = module.split(".")
    return (
        all(part.isidentifier() for part in (*parts, *attribute.split(".")))
        and parts[0] not in sys.stdlib_module_names
        and "__main__" not in parts[1:]
    )
