import json
from pathlib import Path

import pytest

from ml4_assets.errors import InputError
from ml4_assets.steps.stateless.device_info import DeviceInfoParser
from ml4_assets.steps.stateless.ip import IpParser
from tests.steps.stateless.parsing import CITIES, OWNERS, cells, fields, listed, write_database


@pytest.fixture
def city(tmp_path):
    return write_database(tmp_path / "city.mmdb", CITIES)


def test_databases_give_place_and_owner(city, tmp_path):
    asn = write_database(tmp_path / "asn.mmdb", OWNERS)
    step = IpParser(column="c", city_database=city, asn_database=asn)
    london, google = fields(step, "81.2.69.142"), fields(step, "8.8.8.8")
    assert (london["COUNTRY_ISO"], london["CITY"], london["LATITUDE"]) == ("GB", "London", 51.5142)
    assert (google["ASN"], google["ORG"], google["CITY"]) == ("AS15169", "G", None)
    assert not step.degradations_


@pytest.mark.parametrize("address", ["89.160.20.1", "2001:db8::1", "10.0.0.1"])
def test_a_sparse_record_or_none_leaves_the_place_missing(city, address):
    found = fields(IpParser(column="c", city_database=city), address)
    assert (found["IS_VALID"], found["COUNTRY_ISO"]) == (1, None)


def test_a_device_is_placed_by_its_address(city):
    step = DeviceInfoParser(column="c", city_database=city)
    assert fields(step, json.dumps({"ip": "81.2.69.142"}))["IP_CITY"] == "London"


def test_a_database_missing_at_fit_is_on_the_ledger_and_stays_unread(tmp_path):
    step = IpParser(column="c", asn_database=str(tmp_path / "asn.mmdb"))
    step.fit(cells("8.8.8.8"))
    (entry,) = step.degradations_
    assert entry.columns == ("c_ASN", "c_ORG")
    assert "asn.mmdb" in entry.cause
    write_database(tmp_path / "asn.mmdb", OWNERS)
    assert listed(step.transform(cells("8.8.8.8"))["c_ASN"]) == [None]


def test_a_database_gone_at_scoring_is_an_error_that_names_it(city):
    step = IpParser(column="c", city_database=city)
    step.fit_transform(cells("81.2.69.142"))
    Path(city).unlink()
    with pytest.raises(InputError, match=r"city\.mmdb.*Put the file back"):
        step.transform(cells("81.2.69.142"))


def test_an_updated_database_is_read_from_any_folder(city, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    step = IpParser(column="c", city_database="city.mmdb")
    assert fields(step, "81.2.69.142")["COUNTRY_ISO"] == "GB"
    monkeypatch.chdir(tmp_path.parent)
    newer = write_database(tmp_path / "new", {"81.2.69.0/24": {"country": {"iso_code": "IE"}}})
    Path(newer).replace(city)
    assert listed(step.transform(cells("81.2.69.142"))["c_COUNTRY_ISO"]) == ["IE"]


@pytest.mark.parametrize("content", [b"", b"\x1f\x8b a packed download"])
def test_a_file_that_is_no_database_is_refused(tmp_path, content):
    (tmp_path / "city.mmdb").write_bytes(content)
    with pytest.raises(InputError, match="not a MaxMind database"):
        fields(IpParser(column="c", city_database=str(tmp_path / "city.mmdb")), "8.8.8.8")
