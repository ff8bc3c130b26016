"""What files, databases and frames have in common."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol, runtime_checkable

from ml4_assets.columns.names import among
from ml4_assets.errors import Ml4Error
from ml4_assets.sources.blocks import Block


class UnsettledError(Ml4Error):
    """A source is still being written."""


@dataclass(frozen=True)
class Wanted:
    """The columns that a reader looks for. They help it to find a header or a sheet."""

    names: Collection[str] = ()
    only: bool = False
    """Whether the others may be left unread."""

    def among(self, present: Sequence[str]) -> list[str]:
        return among(self.names if self.only else (), present)


@dataclass(frozen=True)
class Cut:
    """How rows fall into time windows."""

    column: str
    window: Callable[[date], tuple[date, date]]
    """Gives the first day of a day's window, and the first day after it."""


@runtime_checkable
class Source(Protocol):
    """A table that can be read, and watched for changes."""

    @property
    def name(self) -> str:
        """Names it in messages and in the store, so it holds no secret."""

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        """Yield the rows in order, as one block at least."""

    def stamp(self) -> str:
        """Return a version that changes when the rows do, and is cheap enough to poll.

        A database server's may lag or miss a change. The stamps of its parts never do.
        """

    def changed_at(self) -> float | None:
        """Return the Unix time of the last write, or ``None`` for a database, which keeps none."""

    def parts(self, cut: Cut | None, apart: bool) -> Sequence["Source"]:
        """Divide the rows among sources with stamps of their own, so that few are read again.

        Files stay one table unless they are asked for ``apart``.
        """


def stamp_of(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def version_of(source: Source) -> str:
    """Return a stamp that misses no change. It costs a database one pass over the table."""
    return stamp_of([part.stamp() for part in source.parts(None, apart=False)])
