"""Classes from users' own packages, found by entry point or as `package.module:Class`."""

import sys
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
    point = next(iter(entry_points(group=group, name=name)), None) if ":" not in name else None
    if point is None and not _may_name_a_class(name):
        raise InputError(
            f"There is no {wanted} named {name!r}. Correct the name, install the package that "
            "provides it, or write it as `package.module:Class`."
        )
    point = point or EntryPoint(name, name, group)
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


def _is_a_stranger(module: str) -> bool:
    """Read the sources of the module's top package, if it is installed, without running them."""
    found = find_spec(module.partition(".")[0])
    if found is None:
        return False
    folders = found.submodule_search_locations or []
    sources = [path for folder in folders for path in Path(folder).rglob("*.py")]
    sources += [Path(found.origin)] if found.has_location and found.origin else []
    return not any(b"ml4_assets" in path.read_bytes() for path in sources)


def _may_name_a_class(name: str) -> bool:
    """A stored name must not start a program: no `__main__` of a package, no standard module."""
    module, _, attribute = name.partition(":")
    parts = module.split(".")
    return (
        all(part.isidentifier() for part in (*parts, *attribute.split(".")))
        and parts[0] not in sys.stdlib_module_names
        and "__main__" not in parts[1:]
    )
