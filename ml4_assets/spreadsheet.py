"""Tables out, for people who open them in a spreadsheet."""

import re
from os import PathLike
from typing import TYPE_CHECKING, TypeVar

from ml4_assets.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_Cell = TypeVar("_Cell")
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*(?:[eE][+-]?\d+)?$)")


def inert(cell: _Cell) -> _Cell | str:
    """Put an apostrophe before text that would be read as a formula. Signed numbers are not."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_csv(frame: "pd.DataFrame", path: str | PathLike[str]) -> None:
    try:
        # Without the byte-order mark, Excel garbles accents.
        frame.map(inert).rename(columns=inert).to_csv(path, index=False, encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error}. Choose another path.") from error
