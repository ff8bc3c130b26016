"""Propose keys, links and time columns from the names and values of some tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns.names import name_words
from ml4_assets.columns.values import to_levels, to_times
from ml4_assets.config import Ml4Config
from ml4_assets.config.related import RelatedConfig, RelatedTable
from ml4_assets.errors import quoted
from ml4_assets.planning.related.contract import holds_events
from ml4_assets.planning.related.schema import column_roles
from ml4_assets.steps.related.database import Database, Table

_SAMPLE_ROWS = 5_000
_ID_WORDS = {"id", "uuid", "guid", "key", "code", "no", "nr", "nbr", "number", "ref", "sku", "fk"}
_PREFIXES = {"dim", "fact", "fct", "tbl", "stg", "raw"}
_START_WORDS = {"created", "creation", "signup", "signed", "joined", "opened", "registered"}
_NO_EVENT_WORDS = {"dob", "birth", "born", "birthday", "birthdate"}
# The share of a column's values that a parent must hold, if their names agree and if they do not.
_NAMED, _UNNAMED = 0.5, 0.95


@dataclass
class Proposal:
    tables: dict[str, RelatedTable] = field(default_factory=dict)
    """For `related.tables`."""
    doubts: list[str] = field(default_factory=list)
    """What could be otherwise, each with what was chosen and the setting that changes it."""


def propose(
    tables: Mapping[str, Any], declared: Mapping[str, RelatedTable] | None = None
) -> Proposal:
    """Complete what a catalogue or the user has ``declared``, which is never overruled."""
    database, proposal = Database(tables), Proposal()
    for name in sorted(tables):
        known = (declared or {}).get(name, RelatedTable())
        proposal.tables[name] = known.model_copy(update={"key": known.key or _key(database, name)})
    for name, table in proposal.tables.items():
        table.links = {**_links(database, name, proposal), **table.links}
    for name, table in proposal.tables.items():
        if not (table.time_column or table.static):
            table.time_column = _time(database, name, table, proposal.doubts)
    _leave_out_timeless_events(proposal)
    return proposal


def _stem(name: str) -> str:
    """Reduce a name to what it is the name of: `dim_categories` and `CategoryID` to `categor`."""
    words = [word for word in name_words(name) if word not in _ID_WORDS | _PREFIXES]
    return "".join(word.rstrip("sey") or word for word in words)


def _is_id(column: str) -> bool:
    return not _ID_WORDS.isdisjoint(name_words(column)) or column.lower().endswith("id")


def _names(column: str, table: str) -> bool:
    """Tell whether a column is named after a table, as `buyer_customer_id` is after `customers`."""
    stems = (_stem(column), _stem(column.lower().removesuffix("id")))
    return bool(_stem(table)) and any(stem.endswith(_stem(table)) for stem in stems)


def _key(database: Database, name: str) -> str | None:
    """Return a column that never repeats: one named after the table, else the first id."""
    frame, others = database.frame(name), set(database.names) - {name}
    columns = [c for c in frame if _names(c, name) or not any(_names(c, t) for t in others)]
    own = [c for c in columns if _stem(c) in ("", _stem(name)) and (_is_id(c) or _stem(c))]
    shared = [c for c in columns[:1] if any(c in database.frame(other) for other in others)]
    for column in dict.fromkeys([*own, *filter(_is_id, columns), *shared]):
        if frame[column].dtype.kind != "M" and not frame[column][:_SAMPLE_ROWS].duplicated().any():
            counts = database.levels(Table(name), column).counts()
            if counts.sum() == len(frame) == np.count_nonzero(counts) > 0:
                return str(column)
    return None


def _links(database: Database, name: str, proposal: Proposal) -> dict[str, str]:
    table, frame, links = proposal.tables[name], database.frame(name), {}
    parents = [Table(parent, t.key) for parent, t in proposal.tables.items() if t.key]
    for column in (c for c in frame if c != table.key and c not in table.links):
        named = [
            parent
            for parent in parents
            if _names(column, parent.name) or (column == parent.key and _stem(column))
        ]
        if not (named or _is_id(column) or frame[column].dtype.kind == "O"):
            continue
        keys = to_levels(frame[column].array[:: len(frame) // _SAMPLE_ROWS + 1]).compact()
        if not len(keys.values):
            continue
        # Small whole numbers are among the keys of most tables, so alone they prove nothing.
        counted = all(key.isdigit() and len(key) < 6 for key in keys.values)
        found = [
            parent.name
            for parent in sorted(named, key=lambda p: -len(_stem(p.name))) or parents
            if (database.keys(parent).rows(keys)[keys.codes >= 0] >= 0).mean()
            >= (_NAMED if named else _UNNAMED)
        ]
        covered = min(len(database.frame(found[0])), len(keys) / 2) / 2 if found else 0
        if found and (named or (len(found) == 1 and not counted)):
            links[column] = found[0]
        elif len(found) == 1 and len(keys.values) >= max(20, covered):
            links[column] = found[0]
            proposal.doubts.append(
                f"{column!r} of {name!r} is taken to point to {found[0]!r}, by its values alone. "
                f"If it does not, remove it from related.tables.{name}.links."
            )
        elif found:
            proposal.doubts.append(
                f"{column!r} of {name!r} could point to {quoted(found)}, and is not followed. "
                f"If it is a link, add it to related.tables.{name}.links."
            )
    return links


def _time(database: Database, name: str, table: RelatedTable, doubts: list[str]) -> str | None:
    """Return the date that the fewest rows lack, and of those the earliest."""
    frame = database.frame(name)
    frame = frame.iloc[:: len(frame) // _SAMPLE_ROWS + 1].drop(columns=[*table.links])
    data = column_roles(name, frame, Ml4Config())
    dates = [c for c in data.date_columns if _NO_EVENT_WORDS.isdisjoint(name_words(c))]
    if not table.links:
        dates = [c for c in dates if not _START_WORDS.isdisjoint(name_words(c))]

    def lack_and_lateness(column: str) -> tuple[int, Any]:
        times = pd.Series(to_times(frame[column].array, data.date_formats.get(column)))
        return times.isna().sum(), times.median()

    chosen = min(dates, key=lack_and_lateness, default=None)
    if len(dates) > 1:
        doubts.append(
            f"{name!r} has the dates {quoted(dates)}, and {chosen!r} is taken for when a row was "
            f"known. If some of its columns are filled in later, name another in "
            f"related.tables.{name}.time_column, or list them in its drop_columns."
        )
    return chosen


def _leave_out_timeless_events(proposal: Proposal) -> None:
    related = RelatedConfig.model_construct(tables=proposal.tables, links={})
    parents = related.parents
    for name, table in list(proposal.tables.items()):
        if not table.time_column and name not in parents and holds_events(related, name):
            del proposal.tables[name]
            proposal.doubts.append(
                f"{name!r} points to {quoted(sorted(set(table.links.values())))} and has no time, "
                f"so it is left out. Add it to related.tables with a time_column, or with "
                "`static: true` if its rows were there from the start or came with their parents."
            )
