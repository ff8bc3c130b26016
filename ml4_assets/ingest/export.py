"""Tables out, for people who open them in a spreadsheet."""

from os import PathLike

import pandas as pd

from ml4_assets.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def write_csv(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    try:
        # Without the byte-order mark, Excel garbles accents.
        frame.map(as_text).rename(columns=as_text).to_csv(path, index=False, encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error}. Choose another path.") from error
