from datetime import datetime

import pandas as pd
import pytest

from ml4_assets.columns.values import to_numbers, to_times, unreadable
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.sources import reader
from ml4_assets.sources.formats import delimited
from ml4_assets.sources.reader import ReadWarning, read, read_batches, read_table

pytestmark = pytest.mark.filterwarnings("error")

ROLES = {"num_features": ["price"], "date_columns": ["day"], "cat_features": ["zip"]}
FEBRUARY_1 = datetime(2024, 2, 1)


def frozen_by(source, cfg):
    return read(source, cfg).freeze(cfg)


@pytest.fixture
def cfg(save):
    training = save("price;day;zip\n1,5;13/01/2024;02134\n2;01/02/2024;10001\n", "train.csv")
    return frozen_by(training, Ml4Config(data=ROLES))


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 256)
    monkeypatch.setattr(reader, "_BATCH_ROWS", 20)


def test_decisions_are_frozen_into_the_config(cfg):
    assert cfg.source.separator == ";"
    assert (cfg.data.decimal_marks, cfg.data.date_formats) == ({"price": ","}, {"day": "%d/%m/%Y"})
    assert Ml4Config.from_yaml(cfg.to_yaml()) == cfg


@pytest.mark.parametrize(
    "content",
    [
        "price;day;zip\n1.234;01/02/2024;10001\n",
        "Report\n PRICE ;Day;ZIP\n1234;1/2/24;10001\n",
        "price,day,zip\n1234.0,2024-02-01,10001\n",
        'price,day,zip\n"1,234",45323,10001\n',
        '{"price": 1234, "day": "1 Feb 2024", "zip": 10001}',
    ],
)
def test_one_row_reads_as_it_did_in_training(save, cfg, content):
    for frame in (read_table(save(content), cfg), *read_batches(save(content), cfg)):
        assert frame.to_dict("records") == [{"price": 1234, "day": FEBRUARY_1, "zip": "10001"}]


def test_day_and_month_change_places_only_on_good_evidence(save, cfg):
    days = ["02/01/2024", "02/13/2024", "02/14/2024", "02/15/2024"]
    assert read_table(save("\n".join(["day", *days])), cfg)["day"][0] == FEBRUARY_1
    with pytest.raises(InputError, match=r"'02/13/2024'.*changed places"):
        read_table(save("\n".join(["day", *days[:2]])), cfg)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("price;day\n1;01-02-2024\n", "'day' is ambiguous"),
        ("price\tday\n1,234\t2024-02-01\n", "'price' is ambiguous"),
        ("price;zip\n1;1,23457E+15\n", "has rounded"),
        ("price;zip\n12%;1\n", r"source\.percent_columns"),
    ],
)
def test_a_resaving_that_hides_the_values_is_refused(save, cfg, content, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content), cfg)


def test_a_percent_sign_may_not_turn_into_a_fraction(save):
    cfg = frozen_by(save("price,n\n12.5%,1\n"), Ml4Config(data={"num_features": ["price"]}))
    assert read_table(save("price,n\n7%,1\n"), cfg)["price"][0] == 7
    with pytest.raises(InputError, match="may be fractions"):
        read_table(save("price,n\n0.07,1\n"), cfg)


@pytest.mark.parametrize("rows", ["1,5;01/02/2024\nten;soon", "1.5;1 Feb 2024\nten;soon"])
def test_unreadable_cells_are_left_for_the_checks_to_count(save, cfg, rows):
    path = save(f"price;day\n{rows}\n")
    with pytest.warns(ReadWarning, match="line 3"):
        frame = read_table(path, cfg)
    price, day = to_numbers(frame["price"], ","), to_times(frame["day"], "%d/%m/%Y")
    assert (price[0], day[0].item()) == (1.5, FEBRUARY_1)
    assert list(unreadable(frame["price"], price)) == list(unreadable(frame["day"], day)) == [1]
    assert read(path, cfg).place(1) == "line 3 of 'table.csv'"


def test_a_time_column_may_be_unix_time_or_a_counter(save):
    cfg = Ml4Config(split={"time_column": "t"})
    assert read_table(save("t\n1706745600\n"), cfg)["t"][0] == FEBRUARY_1
    assert list(read_table(save("t\n86400\n10450112\n"), cfg)["t"]) == [86400, 10450112]


def test_batches_add_up_to_the_table_and_keep_their_types(save, cfg, small_batches):
    rows = [f"{n if n < 70 else ''};01/02/2024;{n};{n}.50" for n in range(100)]
    path = save("\n".join(["price;day;zip;extra", *rows]))
    batches = list(read_batches(path, cfg))
    assert len(batches) > 2
    assert len({tuple(batch.dtypes) for batch in batches}) == 1
    whole = pd.concat(batches)
    pd.testing.assert_frame_equal(whole.iloc[:, :3], read_table(path, cfg).iloc[:, :3])
    assert whole["extra"][0] == "0.50"


def test_a_later_batch_cannot_overturn_an_earlier_one(save, cfg, small_batches):
    days = ["02/01/2024"] * 100 + [f"02/{day}/2024" for day in range(13, 29)] * 5
    with pytest.raises(InputError, match="'day'"):
        list(read_batches(save("\n".join(["day", *days])), cfg))


def test_scoring_stops_at_many_unreadable_cells_and_reports_a_few(save, cfg):
    with pytest.raises(InputError, match=r"'12 kg' in line 2.*max_unreadable_share"):
        list(read_batches(save("price;zip\n12 kg;1\n"), cfg))
    with pytest.warns(ReadWarning, match="'12 kg' in line 2"):
        list(read_batches(save("price;zip\n12 kg;1\n" + "1;1\n" * 50), cfg))
