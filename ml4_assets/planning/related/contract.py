"""What related tables must be like, and what in them no feature will read."""

from collections.abc import Iterator

import numpy as np

from ml4_assets.columns import Levels
from ml4_assets.columns.values import Raw, to_levels, unreadable
from ml4_assets.config import Ml4Config
from ml4_assets.config.related import RelatedConfig
from ml4_assets.errors import InputError, quoted
from ml4_assets.planning.related.schema import Schema
from ml4_assets.steps.related.database import Table


def _require_timing(cfg: Ml4Config, name: str) -> None:
    """Refuse a table whose rows cannot be placed before or after the rows that read them."""
    related, table = cfg.related, cfg.related.tables[name]
    if not related.links:
        raise InputError(
            "related.tables is set, and nothing joins the rows to them. Name the rows' foreign "
            "keys in related.links, or ask a question."
        )
    if cfg.data.target_column in related.links:
        raise InputError(f"The target {cfg.target!r} cannot be a link. Remove it from the links.")
    if table.time_column and not cfg.split.time_column:
        raise InputError(
            f"The table {name!r} has times and the rows have none, so they could read what "
            "happened after their labels. Set split.time_column, or, if all of it was known "
            "beforehand, replace its time_column with `static: true`."
        )
    if cfg.split.time_column and holds_events(related, name) and not table.time_column:
        raise InputError(
            f"The table {name!r} has no time, so a row could read what happened after it. "
            f"Set related.tables.{name}.time_column, or `static: true` if its rows were there "
            "from the start or came with their parents."
        )


def holds_events(related: RelatedConfig, name: str) -> bool:
    """Tell a table that would be summarised from one that is only looked up."""
    tables, linked = related.tables, set(related.links.values())
    parents = set(tables[name].links.values()) - {name}
    looked_up = {*linked, *(p for own in linked for p in tables[own].links.values())}
    is_parent = any(name in table.links.values() for table in tables.values())
    if tables[name].static or name in looked_up:
        return False
    return bool(parents & linked if is_parent else parents)


def table_findings(schema: Schema, name: str) -> Iterator[str]:
    """Count what is set aside in one table, and raise `InputError` if it cannot be used."""
    _require_timing(schema.cfg, name)
    database, related, table = schema.database, schema.cfg.related, schema.timing(name)
    settings = related.tables[name]
    for column in settings.drop_columns:
        database.raw(name, column)
    if not len(database.frame(name)):
        yield "it has no rows"
    if name in related.parents:
        database.keys(table)
    if table.time:
        yield from _timeless(schema, table, table.time)
    for column, parent in settings.links.items():
        yield from _orphans(schema, column, database.levels(table, column), parent)


def row_findings(schema: Schema, keys: dict[str, Raw]) -> Iterator[str]:
    """Count the rows' own orphans, and refuse times that cannot be compared with theirs."""
    cfg, tables = schema.cfg, map(schema.timing, schema.cfg.related.tables)
    for table in (t for t in tables if t.time and len(schema.database.frame(t.name))):
        ours, theirs = repr(cfg.split.time_column), f"{table.time!r} of {table.name!r}"
        if table.dated != cfg.is_dated:
            dates, numbers = (theirs, ours) if table.dated else (ours, theirs)
            raise InputError(
                f"{dates} holds dates and {numbers} plain numbers. Convert one, or give the "
                "format of the numbers in data.date_formats."
            )
        if bool(table.zone) != (cfg.split.time_column in cfg.data.time_zones):
            aware, naive = (theirs, ours) if table.zone else (ours, theirs)
            raise InputError(
                f"{aware} has a time zone and {naive} has none, so which comes first is unknown. "
                "Name the zone of the one that lacks it in data.time_zones."
            )
    for column, parent in cfg.related.links.items():
        yield from _orphans(schema, column, to_levels(keys[column]), parent)


def _timeless(schema: Schema, table: Table, time: str) -> Iterator[str]:
    known = schema.database.known(table)
    n_lost = len(unreadable(schema.database.raw(table.name, time), known))
    if n_lost > schema.cfg.checks.max_unreadable_share * len(known):
        raise InputError(
            f"{n_lost:,} cells of {time!r} in the table {table.name!r} are not times. "
            "Mend them, or give their format in data.date_formats."
        )
    if n_timeless := np.count_nonzero(np.isnan(known)):
        yield f"{n_timeless:,} rows have no time in {time!r}, and are never read"


def _orphans(schema: Schema, column: str, keys: Levels, parent: str) -> Iterator[str]:
    rows = schema.database.keys(schema.timing(parent)).rows(keys)
    orphans = np.flatnonzero((rows < 0) & (keys.codes >= 0))
    if not len(orphans):
        return
    examples = quoted(dict.fromkeys(keys[orphans[:3]].strings()))
    if rows.max() < 0:
        raise InputError(
            f"No value of {column!r}, such as {examples}, is a key of {parent!r}. "
            "Spell the two alike, or correct the link."
        )
    yield f"{len(orphans):,} rows are orphans: {parent!r} lacks their {column!r}, as {examples}"
