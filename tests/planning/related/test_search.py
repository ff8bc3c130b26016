"""The search, on databases of several shapes. In each, one known feature decides the label."""

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.evaluation.related import future_blindness, links_contract, table_contract
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.related.search import search
from ml4_assets.planning.roles import resolve
from ml4_assets.steps.related.database import Database
from ml4_assets.steps.related.lookups import looked_up

N, START = 200, pd.Timestamp("2024-01-01")
USERS = {"users": {"key": "user"}}
EVENTS = {"time_column": "at", "links": {"user": "users"}}


def world(n_events=4_000):
    """Return users, rows of them at five dates, and events with a value, in no order."""
    rng = np.random.default_rng(0)
    names = np.array([f"u-{n:03}" for n in range(N)], dtype=object)
    dates = START + pd.to_timedelta(np.arange(3, 8).repeat(N) * 14, unit="D")
    events = {
        "user": rng.choice(names, n_events),
        "at": START + pd.to_timedelta(rng.integers(100 * 24, size=n_events), unit="h"),
        "x": rng.normal(size=n_events),
    }
    rows = pd.DataFrame({"user": np.tile(names, 5), "date": dates})
    return rng, pd.DataFrame({"user": names}), rows, pd.DataFrame(events)


def recent_sum(rows, events, key="user"):
    pairs = rows.reset_index().merge(events, on=key)
    pairs = pairs[(pairs["date"] - pairs["at"]).between("1s", "14D")]
    return pairs.groupby("index")["x"].sum().reindex(rows.index, fill_value=0)


def found(rows, signal, frames, tables, time="date", links=None, classes=0):
    """Return the chosen features, by how closely each follows the signal."""
    y = signal + np.random.default_rng(1).normal(0, 0.5 * signal.std(), len(rows))
    rows = rows.assign(y=pd.qcut(y, classes, labels=list("abc")).astype(str) if classes else y)
    related = {"links": links or {"user": "users"}, "tables": tables, "max_features": 10}
    cfg = ml4.Ml4Config(data={"target_column": "y"}, split={"time_column": time}, related=related)
    cfg, database = resolve(rows, cfg), Database(frames)
    data, verdicts = labelled(rows, cfg), [table_contract(name, database, cfg) for name in tables]
    lookups = search(data, cfg, database)
    verdicts += [
        links_contract(rows, database, cfg),
        future_blindness(data, lookups, database, cfg),
    ]
    assert [verdict.message for verdict in verdicts if not verdict.passed] == []
    names = [name for step in lookups for name in step.output_names()]
    features = looked_up(lookups, data.columns, database).only(names).to_frame()
    return features.select_dtypes("number").corrwith(signal).abs().sort_values(ascending=False)


@pytest.mark.parametrize(
    "spelled",
    [
        lambda times: times.dt.tz_localize("Asia/Tokyo"),
        lambda times: times.dt.strftime("%d/%m/%Y %H:%M"),
    ],
)
def test_the_window_is_found_however_times_are_spelled(spelled):
    _, users, rows, events = world()
    frames = {"users": users, "events": events.assign(at=spelled(events["at"]))}
    signal, rows = recent_sum(rows, events), rows.assign(date=spelled(rows["date"]))
    best = found(rows, signal, frames, {**USERS, "events": EVENTS})
    assert (best.index[0], best.iloc[0]) == ("sum(events.x) over 14d", pytest.approx(1))


def test_times_may_be_plain_numbers_and_labels_classes():
    _, users, rows, events = world()
    frames = {
        "users": users,
        "events": events.assign(at=(events["at"] - START) / pd.Timedelta("1D")),
    }
    signal, rows = recent_sum(rows, events), rows.assign(date=(rows["date"] - START).dt.days)
    best = found(rows, signal, frames, {**USERS, "events": EVENTS}, classes=3)
    assert best.index[0] in ("sum(events.x) over 10", "sum(events.x) with half-life 10")
    assert best.iloc[0] > 0.8


def test_one_column_of_many_on_one_of_two_links_is_found_and_a_table_of_noise_is_not_read():
    rng, users, rows, events = world()
    wide = events.join(pd.DataFrame(rng.normal(size=(len(events), 60))).add_prefix("n"))
    frames = {"users": users, "noise": events.assign(user=rng.permutation(events["user"]))}
    frames["events"] = wide.assign(payee=events["user"], user=rng.permutation(events["user"]))
    both = {**EVENTS, "links": {"user": "users", "payee": "users"}}
    best = found(rows, recent_sum(rows, events), frames, {**USERS, "events": both, "noise": EVENTS})
    assert best.index[0] == "sum(events.x) over 14d by payee"
    assert not any("noise" in name for name in best.index)


def test_lines_with_no_time_come_with_their_orders():
    _, users, rows, events = world()
    orders = events[["user", "at"]].assign(order=range(len(events)))
    frames = {"users": users, "orders": orders, "lines": orders[["order"]].assign(x=events["x"])}
    lines = {"static": True, "links": {"order": "orders"}}
    tables = {**USERS, "orders": {**EVENTS, "key": "order"}, "lines": lines}
    assert found(rows, recent_sum(rows, events), frames, tables).index[0] == "sum(lines.x) over 14d"


def test_events_of_a_parents_parent_are_reached():
    rng, users, rows, events = world(1_000)
    users["team"], events["team"] = rng.integers(50, size=N), rng.integers(50, size=len(events))
    frames = {"users": users, "teams": pd.DataFrame({"team": range(50)})}
    frames["events"] = events.drop(columns="user")
    tables = {"users": {"key": "user", "links": {"team": "teams"}}, "teams": {"key": "team"}}
    tables["events"] = {**EVENTS, "links": {"team": "teams"}}
    signal = recent_sum(rows.merge(users, how="left"), frames["events"], "team")
    assert (
        found(rows, signal, frames, tables).index[0] == "sum(events.x) over 14d for key(users.team)"
    )


def test_events_of_an_entitys_latest_team_are_reached():
    rng, users, rows, events = world(1_000)
    users["team"], events["team"] = rng.integers(50, size=N), rng.integers(50, size=len(events))
    shifts = pd.concat([users.assign(at=START + pd.Timedelta(days=day)) for day in range(4)])
    frames = {"users": users[["user"]], "teams": pd.DataFrame({"team": range(50)})}
    frames |= {"events": events.drop(columns="user"), "shifts": shifts}
    tables = {**USERS, "teams": {"key": "team"}, "events": {**EVENTS, "links": {"team": "teams"}}}
    tables["shifts"] = {**EVENTS, "links": {"user": "users", "team": "teams"}}
    best = found(
        rows, recent_sum(rows.merge(users, how="left"), frames["events"], "team"), frames, tables
    )
    assert best.index[0] == "sum(events.x) over 14d for latest(shifts.team)"


def test_with_no_time_at_all_every_row_of_a_child_counts():
    _, users, _, events = world()
    frames = {"users": users, "events": events.drop(columns="at")}
    signal = users["user"].map(events.groupby("user")["x"].max())
    best = found(users, signal, frames, {**USERS, "events": {"links": {"user": "users"}}}, None)
    assert best.index[0] == "max(events.x)"


def test_a_column_named_like_the_target_is_not_read():
    _, users, rows, events = world()
    signal = recent_sum(rows, events)
    users["Y"] = signal[:N]
    best = found(rows[:N], signal[:N], {"users": users.assign(z=range(N))}, USERS, None)
    assert "users.Y" not in best
