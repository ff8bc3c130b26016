"""The point-in-time engine, against plain loops over the events."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from ml4_assets.columns import Columns, Levels
from ml4_assets.columns.values import to_levels
from ml4_assets.errors import InputError, Ml4Warning
from ml4_assets.steps.related import summary
from ml4_assets.steps.related.database import Database, Link, Table
from ml4_assets.steps.related.events import EventSummary
from ml4_assets.steps.related.parent import ParentColumns
from ml4_assets.steps.related.terms import Statistic, Term

START, DAY = np.datetime64("2024-01-01", "us"), 86_400
USERS = Table("users", "user")
ITEMS = Table("items", "item", "added")
VISITS = Table("visits", None, "at", known_after=2 * DAY)
WINDOWS = [{}, {"seconds": 5 * DAY}, {"seconds": 20 * DAY}, {"last": 1}, {"last": 4}]
X, KIND = {"column": ("x",)}, {"where": ("kind",), "level": "a"}
TERMS = [
    *(Term(s, **w) for s in ("count", "times", "since_first", "count_rate") for w in WINDOWS),
    *(Term(s, **X, **w) for s in ("sum", "mean", "std", "min", "max") for w in WINDOWS),
    *(Term(s, **X, **w) for s in ("missing", "sum_rate") for w in WINDOWS),
    *(Term(s, **KIND, **w) for s in ("share", "count") for w in WINDOWS),
    *(Term(s, **X, **w) for s in ("sum_trend", "mean_trend") for w in WINDOWS[1:]),
    *(Term("count_trend", **w) for w in WINDOWS[1:]),
    *(Term("last", **X), Term("recent", **X), Term("since_last"), Term("since_last", **KIND)),
    *(Term("last_level", ("kind",)), Term("last_key", ("item",))),
    *(Term(s, seconds=9 * DAY, fading=True) for s in ("count", "times")),
    *(Term(s, **X, seconds=4 * DAY, fading=True) for s in ("sum", "mean")),
    Term("sum", **X, **KIND, seconds=20 * DAY),
    Term("mean", ("item", "price"), seconds=20 * DAY),
    Term("share", where=("item", "colour"), level="red"),
]
STEP = EventSummary(
    key="user",
    time="when",
    table=VISITS,
    route=(Link("user", USERS),),
    joins=(Link("item", ITEMS),),
    terms=tuple(TERMS),
)


def days(numbers):
    return START + np.asarray(numbers).astype("timedelta64[D]")


def tables(seed, n_events=300):
    """Ties, gaps, orphans, and users with few events and with many."""
    rng = np.random.default_rng(seed)
    visits = pd.DataFrame(
        {
            "user": rng.choice([1, 2, 3, 9, np.nan], n_events, p=[0.6, 0.2, 0.05, 0.1, 0.05]),
            "at": days(rng.integers(90, size=n_events)),
            "x": np.where(rng.random(n_events) < 0.2, np.nan, rng.normal(size=n_events)),
            "kind": rng.choice(np.array(["a", "b", "c", None]), n_events),
            "item": rng.integers(6, size=n_events),
        }
    )
    visits.loc[::29, "at"] = pd.NaT
    items = pd.DataFrame(
        {
            "item": list("01234"),
            "added": days(rng.integers(60, size=5)),
            "price": rng.random(5),
            "colour": ["red", "blue", "red", None, "red"],
        }
    )
    return {"users": pd.DataFrame({"user": [1, 2, 3, 4]}), "items": items, "visits": visits}


def rows(seed, n_rows=12):
    rng = np.random.default_rng(seed)
    users = rng.choice([1, 1, 2, 3, 4, 9, 77], n_rows)
    return Columns({"user": to_levels(users), "when": days(rng.integers(100, size=n_rows))})


def features(frames, asked, step=STEP):
    found = step.reading(Database(frames)).transform(asked)
    return pd.DataFrame({n: c.strings() if isinstance(c, Levels) else c for n, c in found.items()})


def past_of(frames, user, cutoff):
    """Return the events that a row may see, with their age in days, oldest first."""
    items = {int(item["item"]): item for item in frames["items"].to_dict("records")}
    seen = []
    for event in frames["visits"].to_dict("records"):
        known = event["at"] + pd.Timedelta(days=2)
        if event["user"] == user and known < cutoff:
            item = items.get(event["item"])
            item = item if item and item["added"] <= known else {"price": np.nan, "colour": None}
            age = (cutoff - known) / pd.Timedelta(days=1)
            seen.append({**event, "price": item["price"], "colour": item["colour"], "age": age})
    return sorted(seen, key=lambda event: -event["age"])


def expected(term, past):
    def window(scale):
        ages = sorted({event["age"] for event in past})
        if term.last:
            return [e for e in past if e["age"] in ages[: scale * term.last]]
        return [e for e in past if e["age"] <= scale * (term.seconds or np.inf) / DAY]

    def values(events):
        return [e[term.column[-1]] for e in events if not pd.isna(e[term.column[-1]])]

    def mean(numbers):
        return np.mean(numbers) if len(numbers) else np.nan

    def by_instant():
        ages = dict.fromkeys(event["age"] for event in events)
        return [v for age in ages if (v := values(e for e in events if e["age"] == age))]

    def weight(event):
        return 0.5 ** (event["age"] * DAY / term.seconds)

    if term.fading:
        present = [event for event in past if not pd.isna(event["x"])]
        total = sum(weight(event) * event["x"] for event in present)
        return {
            "count": sum(map(weight, past)),
            "times": sum({weight(event) for event in past}),
            "sum": total,
            "mean": total / sum(map(weight, present)) if present else np.nan,
        }[term.statistic]
    every = window(1)
    events = [e for e in every if not term.where or e[term.where[-1]] == term.level]
    earlier = window(2)[: len(window(2)) - len(every)]
    ages = [event["age"] for event in events] or [np.nan]
    return {
        "count": lambda: len(events),
        "times": lambda: len({event["age"] for event in events}),
        "sum": lambda: sum(values(events)),
        "mean": lambda: mean(values(events)),
        "std": lambda: np.std(values(events), ddof=1) if len(values(events)) > 1 else np.nan,
        "min": lambda: min(values(events), default=np.nan),
        "max": lambda: max(values(events), default=np.nan),
        "share": lambda: len(events) / len(every) if every else np.nan,
        "missing": lambda: mean([pd.isna(event["x"]) for event in events]),
        "count_rate": lambda: len(events) / max(ages),
        "sum_rate": lambda: sum(values(events)) / max(ages),
        "count_trend": lambda: len(events) - len(earlier),
        "sum_trend": lambda: sum(values(events)) - sum(values(earlier)),
        "mean_trend": lambda: mean(values(events)) - mean(values(earlier)),
        "last": lambda: mean([[], *by_instant()][-1]),
        "recent": lambda: smoothed([mean(instant) for instant in by_instant()]),
        "since_last": lambda: min(ages),
        "since_first": lambda: max(ages),
        "last_level": lambda: max([[None], *by_instant()][-1]),
        "last_key": lambda: max(map(str, by_instant()[-1])) if events else None,
    }[term.statistic]()


def smoothed(numbers):
    average = numbers[0] if numbers else np.nan
    for number in numbers[1:]:
        average += summary.RECENT_WEIGHT * (number - average)
    return average


def test_every_statistic_is_tried():
    assert {term.statistic for term in TERMS} == set(get_args(Statistic))


@pytest.mark.parametrize("seed", range(4))
def test_each_term_is_what_a_loop_over_the_earlier_events_gives(seed):
    frames, asked = tables(seed), rows(seed)
    found = features(frames, asked)
    for row, (user, when) in enumerate(zip(asked["user"].strings(), asked["when"], strict=True)):
        past = past_of(frames, int(user), pd.Timestamp(when))
        for term, (name, value) in zip(TERMS, found.iloc[row].items(), strict=True):
            assert value == pytest.approx(expected(term, past), abs=1e-9, nan_ok=True), name


@pytest.mark.parametrize("seed", range(3))
def test_a_row_is_the_same_to_the_bit_alone_in_a_batch_and_in_shards(seed, monkeypatch):
    frames, asked = tables(seed), rows(seed, 150)
    batch = features(frames, asked)
    alone = features(frames, asked.take(np.array([5])))
    pd.testing.assert_frame_equal(alone, batch[5:6].reset_index(drop=True), check_exact=True)
    monkeypatch.setattr(summary, "_SHARD_CELLS", 500)
    monkeypatch.setattr(summary, "_KEPT_CELLS", 1_500)
    monkeypatch.setattr(summary, "_BLOCK_ROWS", 16)
    pd.testing.assert_frame_equal(features(frames, asked), batch, check_exact=True)


@pytest.mark.parametrize("seed", range(3))
def test_huge_later_events_change_no_bit(seed):
    frames, asked = tables(seed), rows(seed).updated({"when": days([50] * 12)})
    visits = frames["visits"]
    later = visits["at"] >= days(48)
    changed = visits.assign(x=visits["x"].mask(later, 1e30), kind=visits["kind"].mask(later, "0"))
    for other in (changed, visits[~later], pd.concat([visits, changed[later]])):
        found = features({**frames, "visits": other}, asked)
        pd.testing.assert_frame_equal(found, features(frames, asked), check_exact=True)


def test_the_order_of_events_and_the_spelling_of_keys_and_times_change_nothing():
    frames, asked = tables(0), rows(0)
    visits = frames["visits"].sample(frac=1, random_state=0)
    visits["user"] = visits["user"].map(" {}".format)
    visits["at"] = visits["at"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    step = replace(STEP, table=replace(VISITS, zone="Asia/Tokyo"))
    for times in (visits["at"], visits["at"].dt.tz_localize(None), visits["at"].astype(str)):
        found = features({**frames, "visits": visits.assign(at=times)}, asked, step)
        pd.testing.assert_frame_equal(found, features(frames, asked))
    with pytest.raises(InputError, match="has a time zone, and had none in training"):
        features({**frames, "visits": visits}, asked)


def test_a_spread_keeps_its_digits_far_from_zero():
    frames, step = tables(0), replace(STEP, terms=(Term("std", **X, last=4),))
    far = {**frames, "visits": frames["visits"].assign(x=lambda visits: visits["x"] + 1.7e9)}
    near = features(frames, rows(0), step)
    pd.testing.assert_frame_equal(features(far, rows(0), step), near, rtol=1e-4)


def test_a_row_with_no_key_or_time_gets_nothing_and_an_unknown_key_has_no_events():
    when = np.array([days(50), "NaT", days(50)], dtype="datetime64[us]")
    asked = Columns({"user": Levels.of([None, "1", "77"]), "when": when})
    for frames in (tables(0), {name: frame[:0] for name, frame in tables(0).items()}):
        found = features(frames, asked)
        assert found[:2].isna().all(axis=None)
        assert found["count(visits)"][2] == 0


def test_an_event_waits_for_every_row_on_its_way():
    orders = Table("orders", "order", "at", known_after=DAY)
    to_order = Link("order", orders)
    frames = {
        "users": pd.DataFrame({"user": [1]}),
        "orders": pd.DataFrame({"order": [1, 2], "user": 1, "at": days([0, 10])}),
        "lines": pd.DataFrame({"order": [1, 1, 2, 3], "at": days([0, 5, 2, 0])}),
    }
    asked = Columns({"user": Levels.of("11111"), "when": days([1, 2, 6, 11, 12])})
    step = replace(STEP, route=(to_order, Link("user", USERS)), joins=(), terms=(Term("count"),))
    for lines, counts in {
        Table("lines", time="at"): [0, 1, 2, 2, 3],
        Table("lines", dated_by=(to_order,)): [0, 2, 2, 2, 3],
    }.items():
        assert list(features(frames, asked, replace(step, table=lines))["count(lines)"]) == counts


def test_a_parent_and_its_dates_are_read_only_once_they_are_past():
    items = pd.DataFrame({"item": ["Ab"], "added": days([5]), "price": 2, "withdrawn": days([8])})
    columns = (("price", "number"), ("withdrawn", "date"))
    step = ParentColumns(key="item", time="when", table=ITEMS, columns=columns)
    asked = Columns({"item": Levels.of(["Ab", "Ab", "AB", "c"]), "when": days([5, 8, 10, 10])})
    found = features({"items": items}, asked, step).fillna(-1)
    assert found.to_dict("list") == {
        "items.price": [-1, 2, 2, -1],
        "days_since(items.withdrawn)": [-1, -1, 2, -1],
    }


def test_a_key_that_repeats_under_another_spelling_is_refused():
    frames = {**tables(0), "users": pd.DataFrame({"user": ["1", "2", "1.0"]})}
    with pytest.raises(InputError, match="'user' of the table 'users' repeats: '1'"):
        features(frames, rows(0))


def test_rows_long_after_the_last_event_are_warned_of():
    step = replace(STEP, longest_silence=30 * DAY)
    with pytest.warns(Ml4Warning, match="'visits' ends long before"):
        features(tables(0), rows(0).updated({"when": days([130] * 12)}), step)


def test_a_table_that_lost_its_beginning_is_warned_of_if_a_window_reaches_there(recwarn):
    frames, asked = tables(0), rows(0).updated({"when": days([80] * 12)})
    frames["visits"] = frames["visits"][frames["visits"]["at"] > days(50)]
    step = replace(STEP, longest_silence=9 * DAY, begins=START.astype(int) / 1e6)
    features(frames, asked, replace(step, terms=(Term("count", seconds=20 * DAY),)))
    assert not recwarn
    with pytest.warns(Ml4Warning, match="'visits' begins later"):
        features(frames, asked, step)


def test_keys_and_numbers_in_another_spelling_are_not_passed_over_in_silence():
    frames, asked = tables(0), rows(0)
    with pytest.warns(Ml4Warning, match="such as 'U0', are unknown"):
        features(frames, asked.updated({"user": Levels.of(f"U{n}" for n in range(12))}))
    frames["visits"]["x"] = frames["visits"]["x"].map("{} kg".format)
    with pytest.raises(InputError, match="'x' of the table 'visits' does not hold numbers"):
        features(frames, asked)
