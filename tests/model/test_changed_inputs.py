import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ml4_assets as ml4
from ml4_assets.model.usual import Usual
from tests.cli.homes import orders as shop_orders
from tests.cli.homes import trained
from tests.tables import quick

pytestmark = pytest.mark.filterwarnings("error::ml4_assets.errors.Ml4Warning")


def payments(n_rows, first=0):
    rng, rows = np.random.default_rng(first), np.arange(first, first + n_rows)
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows * 53, unit="min")
    amount = rng.uniform(1, 100, n_rows)
    return pd.DataFrame(
        {
            "amount": amount,
            "shop": rng.choice(["north", "south", "east"], n_rows),
            "serial": rows + 1,
            "batch": [f"lot {row // 10}" for row in rows],
            "paris": moments.tz_localize("Europe/Paris"),
            "abroad": [f"{t}{rng.choice(['+05:30', '-05:00'])}" for t in moments],
            "plain": moments,
            "pair": list(rng.normal(size=(n_rows, 2))),
            "y": amount + rng.normal(0, 30, n_rows) > 50,
        }
    )


LATER = payments(200, first=500)
CHANGES = {
    "'amount' is about .* in size.*unit": lambda f: f.assign(amount=f["amount"] * 100),
    "'amount' is about .* as if its unit": lambda f: f.assign(amount=f["amount"] / 100),
    "'amount' holds errors such as #REF!": lambda f: f.assign(amount="#REF!"),
    "'amount' is blank": lambda f: f.assign(amount=None),
    "'amount'": lambda f: f.assign(amount="yes"),
    "'amount' has one value": lambda f: f.assign(amount=0),
    "'shop' is blank": lambda f: f.assign(shop=""),
    "'shop' holds levels that training never saw": lambda f: f.assign(shop=f["shop"].str[0]),
    "'plain' is blank": lambda f: f.assign(plain=pd.NaT),
    "'paris' has lost its time zone": lambda f: f.assign(paris=f["plain"]),
    "'plain' has a time zone": lambda f: f.assign(plain=f["paris"]),
    "'abroad' is in UTC": lambda f: f.assign(abroad=pd.to_datetime(f["abroad"], utc=True)),
}
SHOWN_BY_ONE_ROW = [
    message for message in CHANGES if any(w in message for w in ("in size", "REF", "zone", "UTC"))
]
REFUSED = {
    "'abroad' has lost its time zone": lambda f: f.assign(abroad=f["abroad"].str[:-6]),
    "'pair' cannot be read as the lists of 2": lambda f: f.assign(pair="[1, 2, 3]"),
}
CONFIG = quick(feature_selection={"fs_enabled": False}, training={"models": ["LR"]})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    with warnings.catch_warnings(action="ignore"):
        ml4.fit(payments(500), CONFIG).save(path)
    return ml4.load(path)


@pytest.fixture(scope="module")
def transformer():
    frame = payments(500)
    return ml4.RecipeTransformer(CONFIG).fit(frame.drop(columns="y"), frame["y"])


@pytest.mark.parametrize("message", CHANGES)
def test_every_interface_names_a_changed_column_once(model, transformer, message):
    rows = CHANGES[message](LATER[:40])
    for call in (model.predict, model.predict_proba, model.score, transformer.transform):
        with pytest.warns(ml4.Ml4Warning, match=message) as caught:
            call(rows)
        assert len(caught) == 1


@pytest.mark.parametrize("message", SHOWN_BY_ONE_ROW)
def test_one_row_shows_what_it_can(model, message):
    with pytest.warns(ml4.Ml4Warning, match=message) as caught:
        model.predict_one(CHANGES[message](LATER[LATER["amount"] > 20]).iloc[0].to_dict())
    assert caught[0].filename == __file__


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_scored_is_refused(model, message):
    with pytest.raises(ml4.InputError, match=message):
        model.predict(REFUSED[message](LATER))


@pytest.mark.parametrize("n_rows", [1, 3, 10, 40, 200])
def test_later_rows_with_later_ids_are_no_news(model, n_rows):
    for start in range(0, 200, max(n_rows, 20)):
        assert len(model.predict(LATER[start : start + n_rows])) == n_rows


def test_a_segment_and_one_case_varied_are_no_news(model):
    one_case = LATER.iloc[[0] * 50].assign(amount=np.linspace(1, 100, 50))
    for rows in (LATER[LATER["shop"] == "east"], one_case):
        assert len(model.predict(rows)) == len(rows)


def test_times_that_lost_a_named_zone_get_the_same_scores(model):
    with pytest.warns(ml4.Ml4Warning, match="lost"):
        bare = model.predict_proba(LATER.assign(paris=LATER["plain"]))
    pd.testing.assert_frame_equal(bare, model.predict_proba(LATER))


def test_summer_time_is_no_news_and_another_country_is():
    frame = payments(60)

    def at(offset):
        return pd.DataFrame({"at": frame["plain"].astype(str) + offset})

    transformer = ml4.RecipeTransformer(CONFIG).fit(at("+01:00"), frame["y"])
    assert transformer.transform(at("+02:00"))["at_HOUR"].equals(
        frame["plain"].dt.hour.astype(float)
    )
    with pytest.warns(ml4.Ml4Warning, match="'at' has another offset"):
        transformer.transform(at("-05:00"))


def test_a_zone_declared_for_times_that_never_had_one_is_not_missed():
    cfg, frame = CONFIG.updated(data={"time_zones": {"plain": "Asia/Tokyo"}}), payments(60)
    transformer = ml4.RecipeTransformer(cfg).fit(frame[["plain"]], frame["y"])
    assert transformer.transform(frame)["plain_HOUR"].tolist() == frame["plain"].dt.hour.tolist()


@given(
    st.sampled_from(["normal", "lognormal", "exponential"]),
    st.integers(10, 400),
    st.integers(0, 99),
)
def test_numbers_drawn_as_in_training_are_no_news_and_a_thousand_times_them_are(law, n_rows, seed):
    draw = getattr(np.random.default_rng(seed), law)
    usual, later = Usual.of(draw(size=1_000)), draw(size=n_rows)
    assert usual.change(later) is None
    assert usual.change(later * 1_000)


@pytest.mark.parametrize("command", [["predict", "--reasons", 1], ["evaluate"]])
def test_the_command_line_says_so_of_a_few_rows(tmp_path_factory, command):
    home, rows = trained(tmp_path_factory, monthly=False), shop_orders(4, n_rows=12)
    with warnings.catch_warnings(action="default"):
        quiet = home.ml4(*command, "orders", home.save("same", rows))
        loud = home.ml4(
            *command, "orders", home.save("cents", rows.assign(price=rows["price"] * 100))
        )
    assert "Warning" not in quiet.stderr
    assert loud.stderr.count("'price' is about") == 1
