"""The checks on related tables: each one's contract, and that no feature sees their future."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from ml4_assets.columns import Bools, Columns, Floats, Ints
from ml4_assets.columns.frames import frame_columns
from ml4_assets.columns.values import to_levels
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, Ml4Warning, quoted
from ml4_assets.evaluation.checks.differences import differing
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model.profile import Profile
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.related.contract import row_findings, table_findings
from ml4_assets.planning.related.schema import Schema
from ml4_assets.recipe import FeatureRecipe, Kind
from ml4_assets.splits.drift import drifts
from ml4_assets.steps import runs
from ml4_assets.steps.related.database import Database, Link, Table
from ml4_assets.steps.related.events import EventSummary
from ml4_assets.steps.related.lookups import Lookup, columns_needed, looked_up, lookups_of
from ml4_assets.steps.timeline import SECOND, clock

_ROWS = 100
_EVENTS = 5_000
_PROFILE_ROWS, _LATER_SHARE = 20_000, 0.3
_CUTOFFS = (0.3, 0.8)


def table_contract(name: str, database: Database, cfg: Ml4Config) -> Verdict:
    """Hold one table to its settings. Of its parents, only the keys and times are read."""
    return _contract(f"The table {name!r}", table_findings(Schema(cfg, database), name))


def links_contract(raw: pd.DataFrame, database: Database, cfg: Ml4Config) -> Verdict:
    """Hold the rows' keys and times to those of the tables. ``cfg`` is resolved."""
    keys = dict(frame_columns(raw, cfg.related.links))
    return _contract("The table of rows", row_findings(Schema(cfg, database), keys))


def _contract(subject: str, findings: Iterator[str]) -> Verdict:
    try:
        found = "; ".join(findings)
    except InputError as error:
        return Verdict("table_contract", False, str(error))
    message = f"{subject}: {found}." if found else f"{subject} has sound keys, links and times."
    return Verdict("table_contract", True, message, warning=bool(found))


def profiles(data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config) -> dict[str, Profile]:
    """Describe the features of related tables, so that their drift can be measured.

    Histories lengthen, so the later rows are the standard, and of what moved with time in training
    only the share that is missing. No key is kept.
    """
    if not (lookups := lookups_of(recipe)):
        return {}
    data = data.sample(_PROFILE_ROWS)
    kinds = {output.name: output.kind for step in lookups for output in step.outputs()}
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    moving = drifts(data.columns.only(numbers), data.isolation) if numbers else np.zeros(0, bool)
    unkept = {*compress(numbers, moving), *(step.key for step in lookups), cfg.split.time_column}
    if (times := data.isolation.times) is not None:
        data = data.take(np.flatnonzero(times >= np.quantile(times, 1 - _LATER_SHARE)))
    names = dict.fromkeys([*(step.key for step in lookups), *kinds])
    return {name: Profile.of(data.columns[name], values=name not in unkept) for name in names}


def future_blindness(
    train: Dataset, lookups: Sequence[Lookup], database: Database, cfg: Ml4Config
) -> Verdict:
    """Delete, change and add what comes at or after a cutoff, and compute the features again.

    What counts as the future comes from the config, and not from the steps.
    """
    if (time := cfg.split.time_column) is None or not lookups:
        return Verdict("future_blindness", True, "No feature reads a table that has times.")
    rng, rows = np.random.default_rng(cfg.training.seed), train.sample(_ROWS).columns
    names = [name for step in lookups for name in step.output_names()]
    schema = Schema(cfg, database)
    with warnings.catch_warnings(action="ignore", category=Ml4Warning):
        frames, known = _excerpt(lookups, looked_up(lookups, rows, database), schema)
        for at in np.argsort(rows[time])[(np.array(_CUTOFFS) * rows.n_rows).astype(int)]:
            asked = rows.updated({time: rows[time][np.full(rows.n_rows, at)]})
            cutoff = float(clock(asked[time])[0])
            before = looked_up(lookups, asked, Database(frames)).only(names)
            for change, alter in (("deleted", _deleted), ("changed and added", _changed)):
                altered = {
                    name: alter(frame, known[name] >= cutoff, schema.timing(name), cutoff, rng)
                    for name, frame in frames.items()
                }
                if moved := differing(before, looked_up(lookups, asked, Database(altered))):
                    message = (
                        f"{quoted(moved)} moved when events at or after the row's time were "
                        f"{change}. The step that makes it sees the future: plan again, or mend it."
                    )
                    return Verdict("future_blindness", False, message, tuple(moved))
    message = f"None of {len(names)} features moved with a later event, on {rows.n_rows} rows."
    return Verdict("future_blindness", True, message)


def _excerpt(
    lookups: Sequence[Lookup], rows: Columns, schema: Schema
) -> tuple[dict[str, pd.DataFrame], dict[str, Floats]]:
    """Cut each table down to some of what these rows reach, and say when each row was known."""
    database = schema.database
    kept: dict[str, Ints] = defaultdict(lambda: np.zeros(0, dtype=int))

    def keep(
        table: Table, at: Ints, links: Sequence[Link] = (), onward: Sequence[Link] = ()
    ) -> None:
        at = at[at >= 0]
        kept[table.name] = np.union1d(kept[table.name], at)
        for link in (*table.dated_by, *links):
            keep(link.parent, database.parents(table, link)[at])
        if onward:
            keep(onward[0].parent, database.parents(table, onward[0])[at], (), onward[1:])

    for step in lookups:
        keys = to_levels(rows[step.key])
        if not isinstance(step, EventSummary):
            keep(step.table, database.keys(step.table).rows(keys))
            continue
        events = database.events(step.table, step.route)
        entities = np.setdiff1d(events.entities(keys), -1)
        at = runs.positions(events.starts[entities], events.starts[entities + 1])
        at = events.rows[at[:: len(at) // _EVENTS + 1]].astype(int)
        keep(step.table, at, step.joins, step.route)

    frames, known = {}, {}
    for name, columns in columns_needed(lookups).items():
        table, at = schema.timing(name), kept[name]
        frames[name] = pd.DataFrame({c: database.raw(name, c).take(at) for c in columns})
        known[name] = database.known(table)[at]
        if table.time:
            frames[name][table.time] = _times(known[name], table)
    return frames, known


def _times(known: Floats, table: Table) -> object:
    """Return the times of rows that became known at these moments."""
    times = known - round(table.known_after * SECOND)
    if not table.dated:
        return times / SECOND
    return pd.DatetimeIndex(times.astype("datetime64[us]"), tz="UTC" if table.zone else None).array


def _deleted(frame: pd.DataFrame, later: Bools, *_: object) -> pd.DataFrame:
    return frame[~later]


def _changed(
    frame: pd.DataFrame, later: Bools, table: Table, cutoff: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Give later rows other rows' values, copy the earlier ones, and put all on the cutoff."""
    fixed = {table.key, *(link.column for link in table.dated_by)}
    # A key may not repeat, so a parent gets no copies.
    copied = np.flatnonzero(~later) if table.time and table.key not in frame else np.arange(0)
    future = frame.iloc[np.append(np.flatnonzero(later), copied)].copy()
    for name in (name for name in frame if name not in fixed):
        future[name] = frame[name].array.take(rng.integers(len(frame) or 1, size=len(future)))
    if table.time:
        future[table.time] = _times(np.full(len(future), cutoff), table)
    return pd.concat([future, frame[~later]]) if len(future) else frame
