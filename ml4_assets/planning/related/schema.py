"""The config's related tables as steps describe them, and what their columns hold."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ml4_assets.columns import Ints
from ml4_assets.columns.names import name_key
from ml4_assets.config import Ml4Config
from ml4_assets.config.data import DataConfig
from ml4_assets.errors import InputError
from ml4_assets.planning.roles import with_roles
from ml4_assets.steps.related.database import Database, Link, Table

_SAMPLE_ROWS = 5_000


@dataclass(frozen=True)
class Contents:
    """The columns of a table that features may come from, by what they hold."""

    numbers: tuple[str, ...]
    categories: tuple[str, ...]
    dates: tuple[str, ...]
    sample: Ints
    """The rows that were looked at."""


class Schema:
    """Decides from the rows known before ``until`` alone, so that later ones shape no plan."""

    def __init__(self, cfg: Ml4Config, database: Database, until: float = np.inf) -> None:
        self.cfg, self.database, self.until = cfg, database, until
        self._settings = cfg.related.tables
        self._bare: dict[str, Table] = {}
        self._read: dict[str, tuple[Table, Contents]] = {}

    def timing(self, name: str, below: tuple[str, ...] = ()) -> Table:
        """Describe a table's key and time, which is all that a link to it needs."""
        if name not in self._bare:
            settings = self._settings[name]
            zone = self.cfg.data.time_zones.get(self.cfg.split.time_column or "")
            delay = settings.known_after.total_seconds()
            table = Table(name, settings.key, known_after=delay, zone=zone)
            if time := settings.time_column:
                raw = self.database.raw(name, time)
                # Only text needs every cell read, to settle its format.
                raw = raw[:: len(raw) // _SAMPLE_ROWS + 1] if raw.dtype.kind == "M" else raw
                column = pd.DataFrame({time: raw}, copy=False)
                data = column_roles(name, column, self.cfg, time)
                table = replace(
                    table,
                    time=time,
                    dated=time not in data.num_features,
                    zone=data.time_zones.get(time),
                    spellings=_spellings(data, [time]),
                )
            elif settings.static:
                links = [
                    Link(column, self.timing(parent, (*below, name)))
                    for column, parent in sorted(settings.links.items())
                    if parent not in (*below, name)
                ]
                timed = tuple(link for link in links if link.parent.is_timed)
                if timed:
                    clock = timed[0].parent
                    table = replace(table, dated_by=timed, dated=clock.dated, zone=clock.zone)
            self._bare[name] = table
        return self._bare[name]

    def table(self, name: str) -> Table:
        return self._look_at(name)[0]

    def contents(self, name: str) -> Contents:
        return self._look_at(name)[1]

    def links(self, name: str) -> list[Link]:
        links = sorted(self._settings[name].links.items())
        return [Link(column, self.table(parent)) for column, parent in links]

    def routes(self, parent: str) -> list[tuple[Table, tuple[Link, ...]]]:
        """Return the tables whose rows point to a parent, directly or through one other table."""
        direct = self.children(parent)
        near = {parent, *(table.name for table, _ in direct)}
        return direct + [
            (table, route + onward)
            for middle, onward in direct
            for table, route in self.children(middle.name)
            if table.name not in near
        ]

    def children(self, parent: str) -> list[tuple[Table, tuple[Link, ...]]]:
        return [
            (self.table(name), (Link(column, self.table(parent)),))
            for name, settings in sorted(self._settings.items())
            for column, target in sorted(settings.links.items())
            if target == parent
        ]

    def _look_at(self, name: str) -> tuple[Table, Contents]:
        if name not in self._read:
            table, frame = self.timing(name), self.database.frame(name)
            known = np.flatnonzero(self.database.known(table) < self.until)
            rows = known[:: len(known) // _SAMPLE_ROWS + 1].copy()
            names = [c for c in frame.columns if name_key(c) not in self._barred(name)]
            data = column_roles(name, frame.iloc[rows][names], self.cfg)
            # Addresses, account numbers and the like would end up in the names of features.
            private = data.domain_columns() - {*data.text_domain, *data.mt_domain}
            contents = Contents(
                tuple(sorted(data.num_features)),
                tuple(sorted(set(data.cat_features) - private)),
                tuple(sorted(data.date_columns)),
                rows,
            )
            spellings = (*table.spellings, *_spellings(data, names))
            self._read[name] = replace(table, spellings=spellings), contents
        return self._read[name]

    def _barred(self, name: str) -> set[str]:
        settings, cfg = self._settings[name], self.cfg
        barred = [settings.key, settings.time_column, *settings.links, *settings.drop_columns]
        # The rows may be among the events, whose labels are not final when they happen.
        if not settings.time_column or settings.known_after < cfg.split.label_delay:
            barred.append(None if cfg.question.is_asked else cfg.data.target_column)
        return {name_key(column) for column in barred if column}


def column_roles(
    name: str, frame: pd.DataFrame, cfg: Ml4Config, time: str | None = None
) -> DataConfig:
    """Find the roles of a related table's columns, as those of the rows themselves are found."""
    if frame.empty:
        return DataConfig()
    data = cfg.data.model_dump(include={"date_formats", "decimal_marks", "time_zones"})
    try:
        return with_roles(frame, Ml4Config().updated(data=data, split={"time_column": time})).data
    except InputError as error:
        raise InputError(f"In the related table {name!r}: {error}") from error


def _spellings(data: DataConfig, names: list[str]) -> tuple[tuple[str, str], ...]:
    found: dict[str, str] = {**data.decimal_marks, **data.date_formats}
    return tuple((name, found[name]) for name in sorted(names) if name in found)
