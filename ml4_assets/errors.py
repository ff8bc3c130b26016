"""Every error raised on purpose. Each message names its cause and a remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class Ml4Error(Exception):
    """Something went wrong that the user can act on.

    Examples
    --------
    >>> import ml4_assets as ml4
    >>> try:
    ...     ml4.load("absent.ml4")
    ... except Ml4Error as error:
    ...     print(error)
    Could not read 'absent.ml4': No such file or directory. Check the path.
    """

    exit_status = 1


class InputError(Ml4Error, ValueError):
    """The data, the config or the call is wrong.

    Examples
    --------
    >>> import ml4_assets as ml4
    >>> ml4.Ml4Config().target
    Traceback (most recent call last):
    ml4_assets.errors.InputError: No target is named. Set data.target_column.
    """

    exit_status = 2

    @classmethod
    def missing_columns(cls, missing: Iterable[str], present: Iterable[object]) -> "InputError":
        missing, present = list(missing), list(present)
        return cls(
            f"The table has no column {quoted(missing)}. It has {quoted(present)}. "
            f"{near_matches(missing, present) or 'Add what is missing, or correct the name.'}"
        )


class TooFewRowsError(InputError):
    """There is not enough labelled data yet to train and measure a model."""


class FormatError(InputError):
    """A stored file is damaged, or has a format version that this release cannot read."""

    @classmethod
    def unknown_version(cls, what: str, found: object, known: object) -> "FormatError":
        return cls(
            f"{what} has format version {found!r}, and this release reads {known!r}. "
            "Open it with the release that wrote it or a newer one, or train again."
        )


class CheckFailedError(Ml4Error):
    """A blocking check failed.

    Examples
    --------
    >>> import pandas as pd, ml4_assets as ml4
    >>> rows = pd.DataFrame({"refund": [0.0, 9.5] * 100, "returned": [False, True] * 100})
    >>> ml4.fit(rows, ml4.Ml4Config(data={"target_column": "returned"}))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ml4_assets.errors.CheckFailedError: target_leak failed. ...
    """


class TrainingError(Ml4Error):
    """A requested model could not be trained."""


class Ml4Warning(UserWarning):
    """A check that does not block has found something.

    Examples
    --------
    To have every finding stop a fit:

    >>> import warnings
    >>> warnings.simplefilter("error", Ml4Warning)
    """


def quoted(names: Iterable[object], most: int = 12) -> str:
    """List names for a message, cutting a long list short."""
    shown = [repr(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def near_matches(missing: Iterable[str], present: Iterable[object]) -> str:
    """Ask whether names that are present were meant, or return nothing if none is close."""
    spellings = {str(name).casefold(): name for name in present}
    guesses = [
        f"{spellings[close]!r} for {name!r}"
        for name in list(missing)[:5]
        for close in get_close_matches(name.casefold(), spellings, 1, 0.7)
    ]
    return f"Did you mean {', '.join(guesses)}?" if guesses else ""


def install_extra(extra: str) -> str:
    """Say how to install an optional part, as the end of a message."""
    return f'run `pip install ".[{extra}]"` in your checkout of ml4-assets'
