"""Every way from the rows to another table, of one hop or two."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ml4_assets.columns import Columns, Levels
from ml4_assets.planning.related.schema import Schema
from ml4_assets.steps.related.database import Link, Table
from ml4_assets.steps.related.events import EventSummary
from ml4_assets.steps.related.lookups import Lookup
from ml4_assets.steps.related.parent import ParentColumns, Role
from ml4_assets.steps.related.terms import Term
from ml4_assets.steps.timeline import SECOND, clock

# A link is followed from an entity's last event if this share of rows would have found the same
# parent a little earlier, as with a driver's team and not with a shopper's last product.
_STEADY = 0.5


class Paths:
    """Steps with no features chosen yet, and the rows with the keys that those steps read."""

    def __init__(self, schema: Schema, rows: Columns) -> None:
        self._schema, self._time = schema, schema.cfg.split.time_column
        self.rows = rows
        self.hops: list[Lookup] = []
        """The steps that find the key of a second hop."""
        self.parents: list[ParentColumns] = []
        self.events: list[EventSummary] = []
        links = sorted(schema.cfg.related.links.items())
        for key, parent in links:
            label = f" for {key}" if len(links) > 1 else ""
            own, summaries = self._from(key, parent, label, schema.routes(parent))
            for hop, name in (*self._upward(own), *self._latest(summaries, parent)):
                [found] = hop.output_names()
                self.hops.append(hop)
                self.rows = self.rows.updated(hop.reading(schema.database).transform(self.rows))
                self._from(found, name, f" for {found}", schema.children(name))

    def _from(
        self, key: str, parent: str, label: str, routes: list[tuple[Table, tuple[Link, ...]]]
    ) -> tuple[ParentColumns, list[EventSummary]]:
        schema, table = self._schema, self._schema.table(parent)
        contents = schema.contents(parent)
        created = (table.time,) if table.time and table.dated else ()
        roles: dict[Role, tuple[str, ...]] = {
            "number": contents.numbers,
            "category": (*contents.categories, *(link.column for link in schema.links(parent))),
            "date": (*contents.dates, *created) if schema.cfg.is_dated or not self._time else (),
        }
        columns = tuple((name, role) for role, names in roles.items() for name in names)
        own = ParentColumns(key=key, time=self._time, table=table, label=label, columns=columns)
        ways = Counter(child.name for child, _ in routes)
        summaries = [
            EventSummary(
                key=key,
                time=self._time,
                table=child,
                label=(f" by {'.'.join(k.column for k in route)}" * (ways[child.name] > 1)) + label,
                route=route,
                joins=tuple(k for k in schema.links(child.name) if k.parent != table),
                terms=(),
            )
            for child, route in routes
            # A table of parents, such as the stores of a region, is not known as of any time.
            if child.is_timed or not self._time or schema.cfg.related.tables[child.name].static
        ]
        self.parents.append(own)
        self.events += summaries
        return own, summaries

    def _upward(self, own: ParentColumns) -> Iterator[tuple[Lookup, str]]:
        for link in self._schema.links(own.table.name):
            yield replace(own, columns=((link.column, "key"),)), link.parent.name

    def _latest(self, summaries: list[EventSummary], parent: str) -> list[tuple[Lookup, str]]:
        """Find, for each other parent, the table that most often and steadily leads to it."""
        best: dict[str, tuple[int, Lookup]] = {}
        for step in filter(lambda step: step.table.is_timed and self._time, summaries):
            for link in (link for link in step.joins if link != step.route[0]):
                hop = replace(step, joins=(), terms=(Term("last_key", (link.column,)),))
                if (n_rows := self._steady_rows(hop)) > best.get(link.parent.name, (0,))[0]:
                    best[link.parent.name] = n_rows, hop
        return [(hop, name) for name, (_, hop) in best.items()]

    def _steady_rows(self, hop: EventSummary) -> int:
        """Count the rows whose last two times agree on the parent, if most do."""
        assert hop.time
        step = replace(hop, terms=(*hop.terms, Term("since_first", last=3)))
        step, rows = step.reading(self._schema.database), self.rows.only([hop.key, hop.time])
        now, age = step.transform(rows).values()
        # Just after the third time from the end, in seconds, which a step takes as well as dates.
        unit = 86_400 if hop.table.dated else 1
        earlier = clock(rows[hop.time]) / SECOND - np.asarray(age) * unit + 1e-3
        then, _ = step.transform(rows.updated({hop.time: earlier})).values()
        assert isinstance(now, Levels)
        assert isinstance(then, Levels)
        found = now.codes >= 0
        same = np.count_nonzero(found & (now.strings() == then.strings()))
        return int(same) if same >= _STEADY * np.count_nonzero(found) else 0
