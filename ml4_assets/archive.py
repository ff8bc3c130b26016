"""Fitted state as JSON plus binary files.

Unlike a pickle, an archive names classes by a tag that survives refactoring, and reading one
builds only classes marked ``@stored``, and users' subclasses of those marked ``@extensible``.
Caches are left out: cached properties, and attributes that start with an underscore.
"""

import io
import json
import re
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from ml4_assets.errors import FormatError
from ml4_assets.plugins import class_name, load_stored_class

VERSION = 2
"""Format 1 is read as it is: the attributes that it lacks have defaults that mean what it did."""
MANIFEST = "manifest.json"

Files = dict[str, bytes]
_Class = TypeVar("_Class", bound=type)

_CLASSES: dict[str, type] = {}
_TAGS: dict[type, str] = {}
_EXTENSIBLE: list[type] = []
_DECLARED = re.compile(r'\n@stored\("(.+)"\)|\n    kind = "(.+)"')


def stored(tag: str) -> Callable[[_Class], _Class]:
    """Let instances of a class be archived. The tag is part of the format: never change it."""

    def register(cls: _Class) -> _Class:
        _CLASSES[tag], _TAGS[cls] = cls, tag
        return cls

    return register


def extensible(base: _Class) -> _Class:
    """Let users' own subclasses be archived, under the name `package.module:Class`."""
    _EXTENSIBLE.append(base)
    return base


def pack(value: object) -> Files:
    files: Files = {}
    manifest = {"version": VERSION, "value": _encode(value, files)}
    return {MANIFEST: json.dumps(manifest).encode(), **files}


def unpack(files: Mapping[str, bytes]) -> Any:
    manifest = json.loads(files[MANIFEST])
    if manifest.get("version") not in range(1, VERSION + 1):
        raise FormatError.unknown_version("The archive", manifest.get("version"), VERSION)
    return _decode(manifest["value"], files)


def _encode(value: Any, files: Files) -> object:
    def attach(content: bytes) -> str:
        name = f"{len(files)}.bin"
        files[name] = content
        return name

    match value:
        case np.generic():
            return {"scalar": _encode(np.asarray(value), files)}
        case None | bool() | int() | float() | str():
            return value
        case bytes():
            return {"bytes": attach(value)}
        case list():
            return [_encode(item, files) for item in value]
        case tuple():
            return {"tuple": [_encode(item, files) for item in value]}
        case dict():
            return {"dict": [[_encode(k, files), _encode(v, files)] for k, v in value.items()]}
        case np.ndarray() if value.dtype == object:
            return {"strings": attach(json.dumps(value.tolist()).encode())}
        case np.ndarray():
            buffer = io.BytesIO()
            np.save(buffer, value, allow_pickle=False)
            return {"array": attach(buffer.getvalue())}
        case BaseModel():
            return {"model": [_TAGS[type(value)], value.model_dump(mode="json")]}
        case _ if type(value) in _TAGS or isinstance(value, tuple(_EXTENSIBLE)):
            state = {
                name: _encode(item, files)
                for name, item in (value.__getstate__() or {}).items()
                if name[0] != "_" and type(getattr(type(value), name, None)) is not cached_property
            }
            return {"object": [_TAGS.get(type(value)) or class_name(type(value)), state]}
    raise TypeError(f"{type(value).__name__} cannot be archived: keep fitted state as plain data")


def _decode(node: Any, files: Mapping[str, bytes]) -> Any:
    match node:
        case list():
            return [_decode(item, files) for item in node]
        case {"scalar": array}:
            return _decode(array, files)[()]
        case {"bytes": name}:
            return files[name]
        case {"tuple": items}:
            return tuple(_decode(item, files) for item in items)
        case {"dict": pairs}:
            return {_decode(k, files): _decode(v, files) for k, v in pairs}
        case {"strings": name}:
            return np.array(json.loads(files[name]), dtype=object)
        case {"array": name}:
            return np.load(io.BytesIO(files[name]), allow_pickle=False)
        case {"model": [tag, document]}:
            return stored_class(tag).model_validate(document)
        case {"object": [tag, state]}:
            value = object.__new__(stored_class(tag))
            vars(value).update({name: _decode(item, files) for name, item in state.items()})
            return value
    return node


def stored_class(tag: str) -> Any:
    """Return the class of a tag. Only its own module is imported, so a model loads no more."""
    if tag not in _CLASSES and tag in modules_by_tag():
        import_module(modules_by_tag()[tag])
    if tag in _CLASSES:
        return _CLASSES[tag]
    if ":" in tag and not tag.startswith("step:"):
        return load_stored_class(tag, tuple(_EXTENSIBLE))
    raise FormatError(
        f"The archive holds a {tag!r}, which this release does not know. Upgrade ml4-assets."
    )


@cache
def modules_by_tag() -> dict[str, str]:
    """Find every stored class in this package's source. A step's tag is `step:` and its kind."""
    package = Path(__file__).parent
    return {
        tag or f"step:{kind}": ".".join(path.relative_to(package.parent).with_suffix("").parts)
        for path in package.rglob("*.py")
        for tag, kind in _DECLARED.findall(path.read_text(encoding="utf-8"))
    }
