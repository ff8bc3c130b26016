"""Statistics of an entity's events."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ml4_assets.columns import Column, Floats, Levels
from ml4_assets.steps.base import Produced, by_name
from ml4_assets.steps.related.database import Database, Link
from ml4_assets.steps.related.lookups import KINDS, Lookup, spelled, structure_of, warn
from ml4_assets.steps.related.summary import Reader
from ml4_assets.steps.related.terms import Term
from ml4_assets.steps.timeline import SECOND


@dataclass(kw_only=True)
class EventSummary(Lookup):
    """Statistics of the events that point to a key and were known strictly before the row."""

    kind = "related.events"

    route: tuple[Link, ...]
    """The links that lead from an event to the key."""
    joins: tuple[Link, ...] = ()
    """The events' other links, whose parents' columns the terms read."""
    terms: tuple[Term, ...]
    longest_silence: float | None = None
    """In seconds. A row that comes longer than this after the table's last event is warned of."""
    begins: float | None = None
    """When the table began in training, in seconds."""

    def only(self, names: Collection[str]) -> Self:
        pairs = zip(self.terms, self._output_names, strict=True)
        terms = tuple(term for term, name in pairs if name in names)
        followed = {field[0] for t in terms for field in (t.column, t.where) if len(field) > 1}
        joins = tuple(link for link in self.joins if link.column in followed)
        return replace(self, terms=terms, joins=joins)

    def reason(self) -> str:
        way = "".join(f" through {link.parent.name!r}" for link in self.route[:-1])
        timed = self.table.is_timed or any(link.parent.is_timed for link in self.route[:-1])
        known = f", as known strictly before {self.time!r}" if timed else ""
        return f"The rows of {self.table.name!r} that point{way} to {self.key!r}{known}."

    def columns_read(self) -> Iterator[tuple[str, str]]:
        yield from structure_of(self.table, self.joins)
        children = [self.table, *(link.parent for link in self.route)]
        for child, link in zip(children, self.route, strict=False):
            yield from structure_of(child, [link])
        parents = {link.column: link.parent.name for link in self.joins}
        for field in (field for term in self.terms for field in (term.column, term.where) if field):
            yield parents[field[0]] if len(field) > 1 else self.table.name, field[-1]

    def _described(self) -> list[tuple[str, str]]:
        return [(t.name(self.table.name, self.table.dated), t.statistic) for t in self.terms]

    def _open(self, database: Database) -> None:
        self._database = database
        self._reader = Reader(database, self.table, self.route, self.joins, self.terms)
        self._earliest, self._latest = self._covered()
        self._spellings = {
            name: database.sorted_levels(self._reader.owner(t.column), t.column[-1]).values
            for name, t in zip(self._output_names, self.terms, strict=True)
            if t.statistic in KINDS
        }

    def _look_up(self, keys: Levels, cutoffs: Floats) -> Produced:
        if (cutoffs > self._latest).any():
            warn(
                f"The table {self.table.name!r} ends long before the time of some rows, so they "
                "look idle. Give the model its later events."
            )
        elif self._earliest > -np.inf and (cutoffs < self._earliest).any():
            warn(
                f"The table {self.table.name!r} begins later than it did in training, so some "
                "rows seem to have less of a past. Give the model its earlier events too."
            )
        found: dict[str, Column] = dict(
            by_name(self._output_names, self._reader.read(keys, cutoffs))
        )
        for name, values in self._spellings.items():
            found[name] = spelled(np.fmax(np.asarray(found[name]), -1).astype(np.int32), values)
        return found

    def _finds(self, keys: Levels) -> bool:
        events = self._reader.events
        return bool((events.entities(keys) < events.n_entities - 1).any())

    def _covered(self) -> tuple[float, float]:
        """Return the cutoffs between which the table holds as much of the past as in training."""
        if self.longest_silence is None:
            return -np.inf, np.inf
        events, silence = self._reader.events, self.longest_silence * SECOND
        is_cut = self.begins is not None and events.oldest > self.begins * SECOND + silence
        reach = max(term.reach for term in self.terms) * SECOND
        return events.oldest + reach if is_cut else -np.inf, events.newest + silence
