"""Each kind of value reaches a model whole: from a frame, a record, a file and the store."""

import io
import warnings
from datetime import time

import duckdb
import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.archive import pack, unpack
from ml4_assets.columns.values import utc_offsets
from ml4_assets.operations.source.copies import stacked
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.planning.labelled import row_times
from ml4_assets.planning.roles import resolve
from ml4_assets.store.frames import to_frame, to_table
from tests.cli.homes import Home
from tests.tables import orders, quick

N = 240
RNG = np.random.default_rng(0)
INSTANTS = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(
    RNG.integers(360 * 24 * 60, size=N), unit="min"
)
PARIS = INSTANTS.tz_convert("Europe/Paris")
ABROAD = [t.tz_convert(RNG.choice(["Asia/Kolkata", "America/Lima", "UTC"])) for t in INSTANTS]
SECONDS = RNG.integers(86_400, size=N)
VECTORS = RNG.normal(size=(N, 3)).round(6)
RANKS = RNG.integers(150, size=N)
GRADES = [f"g{code}" for code in RNG.permutation(150)]
QUARTERS = pd.PeriodIndex(INSTANTS.tz_localize(None), freq="Q")
WEEKS = pd.PeriodIndex(INSTANTS.tz_localize(None), freq="W")

# Each column, the feature that it must give, and that feature's values.
KINDS = {
    "paris": (PARIS, "paris_HOUR", PARIS.hour),
    "offsets": ([t.isoformat() for t in ABROAD], "offsets_HOUR", [t.hour for t in ABROAD]),
    "objects": (pd.Series(ABROAD, dtype=object), "objects_DAY", [t.day for t in ABROAD]),
    "spelled": (PARIS.strftime("%d/%m/%Y %H:%M %z"), "spelled_HOUR", PARIS.hour),
    "named": (PARIS.strftime("%Y-%m-%d %H:%M %Z"), "named_HOUR", PARIS.hour),
    "java": ([f"{t.isoformat()}[Europe/Paris]" for t in PARIS], "java_HOUR", PARIS.hour),
    "mass": ([f"{s / 100}kg" for s in SECONDS], "mass_NUMBER", SECONDS / 100),
    "object": ([{"k": "u", "in": {"n": int(s)}} for s in SECONDS], "object.in.n", SECONDS),
    "quarter": (QUARTERS, "quarter_MONTH", QUARTERS.start_time.month),
    "week": (WEEKS, "week_DAY", WEEKS.start_time.day),
    "clock": ([time(s // 3600, s // 60 % 60, s % 60) for s in SECONDS], "clock", SECONDS),
    "took": (pd.to_timedelta(SECONDS * 3, unit="s"), "took", SECONDS * 3),
    "arrays": (list(VECTORS), "arrays_2", VECTORS[:, 2]),
    "lists": (VECTORS.tolist(), "lists_0", VECTORS[:, 0]),
    "ragged": (
        [v[: RNG.integers(1, 4)].tolist() for v in VECTORS],
        "ragged_FIRST",
        VECTORS[:, 0],
    ),
    "grade": (pd.Categorical.from_codes(RANKS, GRADES, ordered=True), "grade_ORD", RANKS),
}
FRAME = pd.DataFrame({name: kind[0] for name, kind in KINDS.items()}).assign(
    y=np.where((PARIS.hour >= 9) & (PARIS.hour < 17), "open", "shut")
)
CONFIG = quick(feature_selection={"fs_enabled": False}, checks={"allow_leaks": list(KINDS)})
pytestmark = pytest.mark.filterwarnings("error::ml4_assets.errors.Ml4Warning")


def saved(folder, suffix):
    path = folder / f"rows.{suffix}"
    if suffix == "csv":
        FRAME.to_csv(path, index=False)
    else:  # a Parquet column has one zone
        FRAME.assign(objects=FRAME["offsets"]).to_parquet(path)
    return path


def assert_whole(features):
    for name, (_, feature, values) in KINDS.items():
        np.testing.assert_allclose(features[feature], values, err_msg=name)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    frame = FRAME.assign(y=FRAME["y"].mask(FRAME.index % 10 == 0, "open"))
    with warnings.catch_warnings(action="ignore"):
        ml4.fit(frame, CONFIG).save(folder)
    return ml4.load(folder)


def test_a_frame_gives_every_feature(model):
    assert_whole(model.transform(FRAME))


def test_a_record_scores_as_its_row_does(model):
    alone = [model.predict_one(record)["proba_open"] for record in FRAME[:9].to_dict("records")]
    np.testing.assert_allclose(alone, model.predict_proba(FRAME[:9])["open"])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_scores_as_the_frame_does(model, suffix, tmp_path):
    path = saved(tmp_path, suffix)
    plain = pd.read_csv(path) if suffix == "csv" else pd.read_parquet(path)
    for frame in (plain, ml4.read_table(path), ml4.read_table(path, model.config)):
        assert_whole(model.transform(frame))


def test_the_transformer_gives_every_feature():
    assert_whole(ml4.RecipeTransformer(CONFIG).fit_transform(FRAME.drop(columns="y"), FRAME["y"]))


def test_the_command_line_and_the_store_lose_nothing(tmp_path):
    home, path = Home(tmp_path / "home"), saved(tmp_path, "parquet")
    home.configure(
        source={"path": str(path)},
        data={"target_column": "y"},
        feature_selection={"fs_enabled": False},
        stateful_fe={"add_tree_guided_interactions": False},
        checks={"allow_leaks": list(KINDS)},
    )
    home.ml4("run", "orders")
    model = unpack(home.file("predictor").load().files)
    for asset in ("raw_frame", "cleaned_frame"):
        assert_whole(model.transform(home.file(asset).load().rows))
    scores = pd.read_csv(io.StringIO(home.ml4("predict", "orders", path, "--model", "all").stdout))
    np.testing.assert_allclose(scores["proba_open"], model.predict_proba(FRAME)["open"], atol=1e-6)


def test_zoned_rows_are_ordered_by_the_instant():
    frame = FRAME[["offsets", "y"]]
    cfg = resolve(frame, quick(split={"time_column": "offsets"}))
    for rows in (frame, clean_frame(frame, cfg)):
        np.testing.assert_array_equal(row_times(rows, cfg), INSTANTS.asi8 / 1e9)


@pytest.mark.parametrize("clock", [INSTANTS, INSTANTS.tz_convert("Asia/Tokyo")])
def test_a_named_zone_puts_any_instant_on_its_own_clock(model, clock):
    assert_whole(model.transform(FRAME.assign(paris=clock)))


def test_a_declared_zone_gives_utc_and_unix_times_local_parts():
    frame = pd.DataFrame({"utc": INSTANTS, "unix": INSTANTS.asi8 // 10**9})
    zones = dict.fromkeys(frame, "Europe/Paris")
    cfg = quick(data={"time_zones": zones, "date_formats": {"unix": "unix"}})
    features = ml4.RecipeTransformer(cfg).fit_transform(frame, FRAME["y"])
    assert features["utc_HOUR"].tolist() == features["unix_HOUR"].tolist() == list(PARIS.hour)


def test_files_of_winter_and_summer_keep_their_own_offsets(tmp_path):
    pieces = []
    for season, text in {
        "winter": "2024-01-05 09:00+01:00",
        "summer": "2024-07-05 09:00+02:00",
    }.items():
        (tmp_path / f"{season}.csv").write_text(f"at,y\n{text},1\n")
        pieces.append(ml4.read_table(tmp_path / f"{season}.csv"))
    for rows in (ml4.read_table(tmp_path), to_frame(*to_table(stacked(pieces, CONFIG)))):
        assert sorted(utc_offsets(rows["at"].array)) == [60, 120]


@pytest.mark.parametrize("family", ["GBM", "LR"])
def test_large_close_numbers_are_learned_as_without_their_offset(family):
    frame = orders(200, "regression")
    far = frame.assign(price=frame["price"] + 1.7e9, y=frame["y"] - 1.7e9)
    with warnings.catch_warnings(action="ignore"):
        near, model = (ml4.fit(rows, quick(training={"models": [family]})) for rows in (frame, far))
    predicted = unpack(pack(model)).predict(far)
    assert (predicted + 1.7e9 - near.predict(frame)).abs().mean() < 0.2 * frame["y"].std()
    np.testing.assert_allclose(model.reasons(far, base=True).sum(axis=1), predicted, 0, 1e-3)


def test_a_duckdb_table_gives_its_enums_times_intervals_arrays_and_structs(tmp_path):
    with duckdb.connect(tmp_path / "rows.duckdb") as database:
        database.execute(
            "CREATE TABLE t AS SELECT ['a', 'b'][i % 2 + 1]::ENUM('a', 'b') AS kind, "
            "TIME '00:00' + to_seconds(i) AS clock, to_seconds(i) AS took, "
            "[i, 0.5]::FLOAT[2] AS pair, {'n': i} AS object FROM range(60) r(i)"
        )
    rows = ml4.read_table(tmp_path / "rows.duckdb")
    features = ml4.RecipeTransformer(CONFIG.updated(checks={"allow_leaks": []})).fit_transform(
        rows, FRAME["y"][:60]
    )
    for name in ("clock", "took", "pair_0", "object.n"):
        assert features[name].tolist() == list(range(60))
    assert rows["kind"].tolist() == ["a", "b"] * 30
