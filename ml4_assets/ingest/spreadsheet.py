"""CSV that a spreadsheet opens without running anything."""

import re
from typing import TypeVar

_Cell = TypeVar("_Cell")
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*(?:[eE][+-]?\d+)?$)")


def inert(cell: _Cell) -> _Cell | str:
    """Put an apostrophe before text that would be read as a formula. Signed numbers are not."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
