import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.columns.frames import frame_columns
from ml4_assets.errors import FormatError
from ml4_assets.model import arrays, boosters
from tests.tables import dated, orders, quick

ROW = {"price": 9.5, "noise": 0, "city": "Oslo", "store_id": 17, "day": "2024-02-03"}


@pytest.fixture(scope="module")
def frame():
    frame = dated(orders())
    frame["noise"] = (frame["noise"] * 10).round().astype(int)
    frame["city"] = frame["city"].mask(frame.index % 9 == 0, None)
    return frame


@pytest.fixture(scope="module")
def model(frame):
    sections = {"stateful_fe": {"add_tree_guided_interactions": True}}
    return ml4.fit(frame, quick(training={"models": ["GBM", "LR"]}, **sections))


def engineered(model, **cells):
    return model.transform(pd.DataFrame([ROW | cells], dtype=object)).iloc[0]


def test_predictions_keep_the_index_and_the_users_labels(model, frame):
    rows = frame.sample(20, random_state=0)
    assert model.predict(rows).index.equals(rows.index)
    assert set(model.predict(rows)) == {"yes", "no"}
    assert list(model.predict_proba(rows).columns) == ["no", "yes"]
    assert list(model.score(rows.head(0))) == ["prediction", "proba_no", "proba_yes"]


def test_column_order_extras_and_the_target_make_no_difference(model, frame):
    other = frame.drop(columns="y").iloc[:, ::-1].assign(extra=1).rename(columns={"city": " CITY"})
    pd.testing.assert_frame_equal(model.predict_proba(other), model.predict_proba(frame))


def test_a_missing_column_is_named(model, frame):
    with pytest.raises(ml4.InputError, match="no column 'price'"):
        model.predict(frame.drop(columns="price"))
    with pytest.raises(ml4.InputError, match="no column 'city'"):
        model.predict_one({key: value for key, value in ROW.items() if key != "city"})


def test_unreadable_cells_are_reported_and_many_are_refused(model, frame):
    with pytest.warns(ml4.Ml4Warning, match="1 cell of 'price'"):
        strayed = model.predict_proba(frame.head(1).assign(price="ask"))
    assert strayed.equals(model.predict_proba(frame.head(1).assign(price=None)))
    with pytest.raises(ml4.InputError, match="'day' cannot be read as the dates"):
        model.predict(frame.assign(day=frame["day"].dt.strftime("%m.%d.%y")))


@pytest.mark.parametrize(("name", "cell"), [("price", "abc"), ("price", "1,5"), ("day", "31.2.")])
def test_one_row_reports_an_unreadable_cell_as_a_frame_does(model, name, cell):
    with pytest.warns(ml4.Ml4Warning) as of_frame:
        model.predict(pd.DataFrame([ROW | {name: cell}]))
    with pytest.warns(ml4.Ml4Warning, match=f"1 cell of {name!r}") as of_row:
        assert model.predict_one(ROW | {name: cell}) == model.predict_one(ROW | {name: None})
    assert [(str(w.message), w.filename) for w in of_row] == [(str(of_frame[0].message), __file__)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cell", [np.nan, "", "NA", "?", np.inf])
def test_one_row_may_say_that_a_cell_is_missing(model, cell):
    assert model.predict_one(ROW | {"price": cell}) == model.predict_one(ROW | {"price": None})


def test_a_row_alone_is_that_row_in_a_batch(model, frame, monkeypatch):
    batch = model.score(frame)
    for row, record in enumerate(frame.head(20).to_dict("records")):
        assert model.predict_one(record) == pytest.approx(batch.iloc[row].to_dict(), abs=1e-9)
    numbers = list(model.recipe.features())
    pd.testing.assert_frame_equal(
        model.transform(frame[3:4])[numbers], model.transform(frame)[numbers][3:4]
    )
    monkeypatch.setattr(arrays, "_CHUNK_ROWS", 100)
    pd.testing.assert_frame_equal(model.score(frame), batch)


def test_a_batch_that_is_shared_among_threads(model, frame, monkeypatch):
    scores, shares = model.score(frame), model.reasons(frame)
    monkeypatch.setattr("ml4_assets.model.member._BLOCK_ROWS", 37)
    monkeypatch.setattr("ml4_assets.model.reasons._CHUNK_ROWS", 37)
    monkeypatch.setattr("ml4_assets.steps.threads.allowed_threads", lambda: 3)
    pd.testing.assert_frame_equal(model.score(frame), scores, rtol=1e-12)
    pd.testing.assert_frame_equal(model.reasons(frame), shares, atol=1e-9)


def test_every_spelling_of_missing_is_one_level_and_namibia_is_not(model):
    twins = [engineered(model, city=cell)["city_TE"] for cell in (None, np.nan, pd.NA, "null")]
    assert len(set(twins)) == 1
    assert (
        engineered(model, city="NA")["city_CN"] > 0.15 > engineered(model, city=None)["city_CN"] > 0
    )


def test_an_unseen_level_gets_the_prior_and_no_count(model, frame):
    row = engineered(model, city="z")
    assert (row["city_CN"], row["city_TE"]) == (0, pytest.approx((frame["y"] == "yes").mean()))


def test_a_recased_level_is_still_that_level(model):
    assert model.predict_one(ROW | {"city": "OSLO "}) == model.predict_one(ROW)


def test_a_level_recased_in_some_training_rows_gives_the_encodings_of_a_clean_table(frame):
    recased = frame.assign(city=frame["city"].mask(frame.index % 7 == 0, frame["city"].str.upper()))
    clean, messy = (ml4.fit(table, quick()) for table in (frame, recased))
    twins = ["city_TE", "city_CN"]
    assert messy.transform(recased)[twins].equals(clean.transform(frame)[twins])


def test_an_integer_column_may_later_hold_a_null_or_a_fraction(model):
    assert np.isnan(engineered(model, noise=None)["noise"])
    assert engineered(model, noise=7.9)["noise"] == 7.9


@pytest.mark.parametrize("spelling", [17.0, "17", " 17.0", np.int8(17)])
def test_an_id_is_the_same_however_it_was_read(model, spelling):
    assert model.predict_one(ROW | {"store_id": spelling}) == model.predict_one(ROW)
    assert engineered(model, store_id=spelling)["store_id_CN"] > 0


def test_a_saved_model_scores_in_a_new_process_without_autogluon(model, tmp_path):
    model.save(tmp_path / "model.ml4")
    code = (
        "import sys, ml4_assets as ml4;"
        f"print(ml4.load(sys.argv[1]).predict_one({ROW})['proba_yes']);"
        "assert not {'autogluon', 'dagster'} & set(sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "model.ml4"])
    assert float(printed) == model.predict_one(ROW)["proba_yes"]
    assert ml4.load(tmp_path).measures == model.measures


def test_a_hundred_calls_load_each_booster_once(frame, tmp_path, monkeypatch):
    ml4.fit(frame, quick()).save(tmp_path)
    loads, real = [], boosters.read_booster
    monkeypatch.setattr(boosters, "read_booster", lambda text: loads.append(1) or real(text))
    model = ml4.load(tmp_path)
    for _ in range(100):
        model.predict_one(ROW)
    assert len(loads) == 1


def test_a_saved_model_holds_no_training_table(tmp_path):
    def size(n_rows):
        ml4.fit(orders(n_rows), quick(training={"models": ["LR"]})).save(tmp_path)
        return sum(item.file_size for item in zipfile.ZipFile(tmp_path / "model.ml4").infolist())

    assert size(5_000) < 1.1 * size(500)


def test_a_damaged_or_absent_file_says_what_to_do(model, tmp_path):
    model.save(path := tmp_path / "model.ml4")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(FormatError, match="damaged"):
        ml4.load(path)
    with pytest.raises(ml4.InputError, match="Check the path"):
        ml4.load(tmp_path / "absent")


def test_reasons_name_the_planted_driver(model, frame):
    reasons = model.reasons(frame)
    assert sorted(reasons) == sorted(ROW)
    assert reasons.abs().mean().idxmax() == "price"
    assert reasons["price"].corr(frame["price"]) > 0.9


@pytest.mark.parametrize("problem", ["regression", "multiclass"])
def test_reasons_add_up_to_the_score(problem):
    frame = orders(300, problem)
    model = ml4.fit(frame, quick(stateful_fe={"add_tree_guided_interactions": True}))
    [member], columns = model.members, model.engineer(frame_columns(frame, model.input_names))
    raw = member.scorer._booster.predict(member.matrix(columns), raw_score=True).reshape(300, -1)
    np.testing.assert_allclose(
        model.reasons(frame, base=True).sum(axis=1), raw.max(axis=1), atol=1e-6
    )
