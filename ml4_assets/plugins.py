"""Classes from users' own packages, found by entry point or as `package.module:Class`."""

import sys
from importlib.metadata import EntryPoint, entry_points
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


def _may_name_a_class(name: str) -> bool:
    """A stored name must not start a program: no `__main__` of a package, no standard module."""
    module, _, attribute = name.partition(":")
    parts = module.split(".")
    return (
        all(part.isidentifier() for part in (*parts, *attribute.split(".")))
        and parts[0] not in sys.stdlib_module_names
        and "__main__" not in parts[1:]
    )
