import pytest

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.planning.families.contents import plan_calendar
from ml4_assets.planning.families.domains import plan_domains
from ml4_assets.recipe import Kind
from tests.drafts import draft_of
from tests.steps.stateless.parsing import CITIES, OWNERS, listed, write_database

IPS = ["81.2.69.142", "216.160.83.56", "8.8.8.8"]


def planned(raw, domains=None, **data):
    draft = draft_of(raw, data=data, domains=domains or {})
    plan_calendar(draft)
    plan_domains(draft)
    return draft


def values(draft, name):
    return listed(draft.sample([name])[name])


def test_fields_that_vary_are_planned_beside_the_raw_column():
    draft = planned({"to": ["a@gmail.com", "b@example.com", "?"]}, email_domain=["to"])
    assert draft.kinds["to"] is draft.kinds["to_DOMAIN"] is Kind.CATEGORY
    assert draft.kinds["to_IS_VALID"] is draft.kinds["to_IS_FREE"] is Kind.NUMBER
    assert not {"to_TLD", "to_IS_TYPO"} & set(draft.kinds)


def test_account_numbers_are_hashed_first_even_if_no_field_varies():
    raw = {"a": ["x@a.com", "y@b.com"], "card": ["4111111111111111", "4111111111111129"]}
    draft = planned(raw, email_domain=["a"], creditcard_domain=["card"])
    assert draft.steps[1].kind == "stateless.creditcard"
    assert [output.name for output in draft.steps[1].outputs] == ["card"]
    assert not set(values(draft, "card")) & set(raw["card"])


def test_zip_codes_are_matched_and_measured_in_pairs():
    raw = {"bill": ["10001", "2134", "?"], "ship": ["90210", "02134-1234", "10001"]}
    draft = planned(raw, zip_domain=list(raw))
    assert values(draft, "bill_ship_MATCH") == [0, 1, None]
    new_york_to_los_angeles = pytest.approx(3940, rel=0.01)
    assert values(draft, "bill_ship_DISTANCE_KM") == [new_york_to_los_angeles, 0, None]


def test_a_name_is_sought_in_an_email():
    raw = {
        "name": ["José García", "A. Smith", None],
        "to": ["jgarcia@a.com", "ab@a.com", "c@a.com"],
    }
    draft = planned(raw, names_domain=["name"], email_domain=["to"])
    assert values(draft, "name_to_MATCH") == [1, 0, None]


def test_countries_are_matched_across_domains(tmp_path):
    raw = {"ip": IPS, "tel": ["+44 7400 123456", "+44 7400 123457", "201 555 0123"]}
    city = {"geoip_city_database": write_database(tmp_path / "city.mmdb", CITIES)}
    draft = planned(raw, city, ip_domain=["ip"], phone_domain=["tel"])
    assert values(draft, "ip_tel_MATCH") == [1, 0, None]


def test_database_fields_are_planned_only_for_a_configured_database(tmp_path):
    def fields(**domains):
        return {"ip_CITY", "ip_ASN"} & set(planned({"ip": IPS}, domains, ip_domain=["ip"]).kinds)

    assert fields() == set()
    assert fields(geoip_asn_database=write_database(tmp_path / "asn.mmdb", OWNERS)) == {"ip_ASN"}
    assert fields(geoip_city_database=str(tmp_path / "absent.mmdb")) == {"ip_CITY"}


def test_phone_region_reaches_the_parser():
    raw = {"tel": ["07400 123456", "+1 201 555 0123"]}
    draft = planned(raw, {"phone_region": "GB"}, phone_domain=["tel"])
    assert values(draft, "tel_REGION") == ["GB", "US"]


def test_holidays_follow_the_country_and_its_subdivision():
    raw = {"day": ["2024-12-25T23:59", "2024-07-04", "2024-11-30", "2025-01-02", "?"]}

    def flags(**domains):
        return values(planned(raw, domains, date_columns=["day"]), "day_IS_HOLIDAY")

    assert "day_IS_HOLIDAY" not in planned(raw, date_columns=["day"]).kinds
    assert flags(holiday_country="US") == [1, 1, 0, 0, None]
    assert flags(holiday_country="GB", holiday_subdivision="ENG") == [1, 0, 0, 0, None]
    assert flags(holiday_country="GB", holiday_subdivision="SCT") == [1, 0, 1, 1, None]


@pytest.mark.parametrize(
    ("domains", "message"),
    [
        ({"phone_region": "UK"}, "no country code"),
        ({"holiday_country": "Narnia"}, "such as US"),
        ({"holiday_subdivision": "CA"}, "set holiday_country"),
        ({"holiday_country": "GB", "holiday_subdivision": "CA"}, "it has ENG"),
    ],
)
def test_an_unknown_region_is_refused(domains, message):
    with pytest.raises(InputError, match=message):
        Ml4Config().updated(domains=domains)
