"""A model as one file: a zip of its archive."""

import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

from ml4_assets.archive import pack, unpack
from ml4_assets.errors import FormatError, InputError


def save(model: object, path: str | PathLike[str]) -> None:
    """Write aside and rename, so that a failure leaves an earlier file whole."""
    target = _file(path)
    aside = target.with_name(f".{target.name}.{uuid4().hex}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with zipfile.ZipFile(aside, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for name, content in pack(model).items():
                    archive.writestr(name, content)
            aside.replace(target)
        finally:
            aside.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Could not write {str(target)!r}: {error.strerror}. Free space, or change the path."
        ) from error


def read(path: str | PathLike[str]) -> Any:
    source = _file(path)
    try:
        with zipfile.ZipFile(source) as archive:
            return unpack({name: archive.read(name) for name in archive.namelist()})
    except OSError as error:
        raise InputError(
            f"Could not read {str(source)!r}: {error.strerror}. Check the path."
        ) from error
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise FormatError(
            f"{str(source)!r} is damaged or is not a model. Copy it again, or save the model anew."
        ) from error


def _file(path: str | PathLike[str]) -> Path:
    return Path(path) / "model.ml4" if Path(path).is_dir() else Path(path)
