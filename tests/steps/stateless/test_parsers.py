"""Each parser on standard example numbers, reserved ranges and well-known places."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.stateless.address import AddressParser, read_address
from ml4_assets.steps.stateless.creditcard import CreditCardParser
from ml4_assets.steps.stateless.device_info import DeviceInfoParser
from ml4_assets.steps.stateless.email import EmailParser
from ml4_assets.steps.stateless.iban import IbanParser
from ml4_assets.steps.stateless.ip import IpParser
from ml4_assets.steps.stateless.names import NamesParser
from ml4_assets.steps.stateless.phone import PhoneParser
from ml4_assets.steps.stateless.url import UrlParser
from ml4_assets.steps.stateless.useragent import UserAgentParser
from ml4_assets.steps.stateless.vat import VatParser
from ml4_assets.steps.stateless.zip import ZipParser
from tests.steps.examples.domains import FIREFOX, IPHONE, VALID
from tests.steps.stateless.parsing import cells, fields, listed

HEADLESS = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "HeadlessChrome/120.0.0.0 Safari/537.36"
)
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"

ANSWERS = {
    EmailParser: {
        "Info@Example.com": {"PREFIX": "info", "DOMAIN": "example.com", "TLD": "com", "IS_ROLE": 1},
        "ab12+shop@gmail.com": {"PREFIX": "ab12", "HAS_TAG": 1, "DIGIT_SHARE": 0.5, "IS_FREE": 1},
        "Ann <ann@gmial.com>": {"IS_TYPO": 1, "IS_ROLE": 0},
        "ann@yaho.com": {"IS_TYPO": 1},
        "ann@mail.com": {"IS_TYPO": 0, "IS_DISPOSABLE": 0},
        "ann@x.mailinator.com": {"IS_DISPOSABLE": 1},
        "josé@bücher.de": {"PREFIX": "jose", "DOMAIN": "xn--bcher-kva.de"},
    },
    UrlParser: {
        "https://a.b.example.co.uk/Shop/1/?x=1&y=2": {
            "SUBDOMAIN": "a.b",
            "DOMAIN": "example.co.uk",
            "TLD": "co.uk",
            "PATH_DEPTH": 2,
            "QUERY_COUNT": 2,
        },
        "BIT.LY/abc": {"IS_SHORTENER": 1, "SCHEME": None, "SECTION": "abc"},
        "http://bank.com@192.0.2.1:80/": {
            "IS_IP": 1,
            "HAS_LOGIN": 1,
            "TLD": None,
            "IS_SHORTENER": 0,
        },
        "http://[2001:db8::1]/": {"IS_IP": 1},
        "https://bücher.de": {"DOMAIN": "xn--bcher-kva.de", "IS_PUNYCODE": 1},
        "http://localhost:8000": {"DOMAIN": "localhost", "IS_IP": 0},
    },
    IpParser: {
        "192.168.1.7": {"IS_PRIVATE": 1, "IS_BOGON": 1, "NETWORK": "192.168.1.0/24", "CITY": None},
        "100.64.0.1": {"IS_PRIVATE": 0, "IS_BOGON": 1},
        "224.0.0.1": {"IS_BOGON": 1},
        "8.8.8.8:53": {"IS_PRIVATE": 0, "IS_BOGON": 0, "BLOCK": "8.8.0.0/16"},
        "::ffff:10.0.0.1": {"VERSION": 4, "IS_PRIVATE": 1},
        "[2001:DB8::1]:443": {"VERSION": 6, "IS_BOGON": 1, "BLOCK": "2001:0db8::/32"},
    },
    UserAgentParser: {
        IPHONE: {
            "BROWSER": "Mobile Safari",
            "OS": "iOS",
            "DEVICE": "iPhone",
            "IS_MOBILE": 1,
            "IS_BOT": 0,
        },
        FIREFOX: {"BROWSER": "Firefox", "BROWSER_VERSION": 121, "OS": "Windows", "IS_MOBILE": 0},
        **{bot: {"IS_BOT": 1} for bot in (GOOGLEBOT, HEADLESS, "curl/8.4.0")},
    },
    DeviceInfoParser: {
        json.dumps({"net": {"IP_Address": "10.0.0.1"}, "userAgent": IPHONE, "lang": "en-US"}): {
            "UA_OS": "iOS",
            "IP_IS_PRIVATE": 1,
            "LANGUAGE": "en-us",
            "N_KEYS": 4,
        },
        '{"ip": 7, "ua": null}': {"IP_IS_VALID": 0, "UA_IS_VALID": None},
    },
    NamesParser: {
        "James Smith": {"RANK": 1, "P_FEMALE": pytest.approx(0, abs=0.01), "IS_ONE_CASE": 0},
        "SMITH, MRS. MARY": {
            "FULL": "mary smith",
            "TITLE": "mrs",
            "P_FEMALE": pytest.approx(1, abs=0.01),
            "IS_ONE_CASE": 1,
        },
        "José García Jr.": {"FIRST": "jose", "IS_KNOWN": 1, "IS_MIXED_SCRIPT": 0, "N_WORDS": 2},
        "Mаry Smith": {"IS_MIXED_SCRIPT": 1, "IS_KNOWN": 0, "RANK": None},
        "山田 さくら": {"IS_MIXED_SCRIPT": 0, "LENGTH": 6},
    },
    AddressParser: {
        "1600 Pennsylvania Avenue NW, Washington, DC 20500": {
            "NUMBER": 1600,
            "STREET": "PENNSYLVANIA AVE NW",
            "CITY": "WASHINGTON",
            "STATE": "DC",
            "ZIP5": "20500",
        },
        "233 s. wacker dr. suite 400, chicago, illinois": {
            "STREET": "S WACKER DR",
            "STATE": "IL",
            "IS_COMMERCIAL": 1,
            "IS_PO_BOX": 0,
        },
        "12 Main St Apt 4": {"HAS_UNIT": 1, "IS_COMMERCIAL": 0, "STATE": None},
        "P.O. Box 12, Austin, TX 78701": {"IS_PO_BOX": 1, "STREET": None},
    },
    ZipParser: {
        **{
            code: {"ZIP5": "02134", "STATE": "MA", "LATITUDE": pytest.approx(42.35, abs=0.05)}
            for code in ("02134", 2134, 2134.0, "2134.0", "02134-1234", "02134 1234", 21341234)
        },
        "90210": {"PLACE": "Beverly Hills, CA", "LONGITUDE": pytest.approx(-118.4, abs=0.05)},
        501: {"STATE": "NY"},
    },
    PhoneParser: {
        "(201) 555-0123": {"REGION": "US", "PREFIX": "+1 201"},
        "1-800-234-5678": {"LINE_TYPE": "toll_free"},
        "+44 7400 123456": {"REGION": "GB", "LINE_TYPE": "mobile", "CARRIER": "Three"},
        447400123456: {"REGION": "GB"},
    },
    CreditCardParser: {
        4111111111111111: {"SCHEME": "visa", "BIN": "411111", "LENGTH": 16},
        "3782 822463 10005": {"SCHEME": "amex", "LENGTH": 15},
        "5555-5555-5555-4444": {"SCHEME": "mastercard"},
        "2223003122003222": {"SCHEME": "mastercard"},
        "6011111111111117": {"SCHEME": "discover"},
        "3530111333300000": {"SCHEME": "jcb"},
        "30569309025904": {"SCHEME": "diners"},
        "6200000000000005": {"SCHEME": "unionpay"},
    },
    IbanParser: {
        "gb82 west 1234 5698 7654 32": {"COUNTRY": "GB", "LENGTH": 22},
        "IBAN NO93 8601 1117 947": {"COUNTRY": "NO", "LENGTH": 15},
    },
    VatParser: {
        "de 136 695 976": {"COUNTRY": "DE", "LENGTH": 11},
        "EL094259216": {"COUNTRY": "GR"},
        "CHE-107.787.577 IVA": {"COUNTRY": "CH"},
    },
}

MALFORMED = {
    AddressParser: ("unknown", "12"),
    CreditCardParser: ("4111111111111112", "0000000000000000", "4.11111E+15"),
    DeviceInfoParser: ("[1]", '{"ua":', "[" * 100_000),
    EmailParser: ("ann@", "ann@@example.com", "ann@example"),
    IbanParser: ("GB82WEST12345698765433", "XX00"),
    IpParser: ("256.1.1.1", "1.2.3"),
    NamesParser: ("12345", "..."),
    PhoneParser: ("555-0123", "+999 123456789"),
    UrlParser: ("hello", "http://", "http://[", "http://a b.com", "ann@example.com"),
    UserAgentParser: ("hello",),
    VatParser: ("DE136695977", "136695976"),
    ZipParser: ("00000", "123456", "K1A 0B1"),
}


def each(table):
    pairs = [(parser, value) for parser in table for value in table[parser]]
    ids = [f"{parser.kind}-{str(value)[:24]}" for parser, value in pairs]
    return pytest.mark.parametrize(("parser", "value"), pairs, ids=ids)


def parsed(parser, value):
    found = fields(parser(column="c"), value)
    return {field: found[field] for field in parser.schema}


@each(ANSWERS)
def test_gives_the_published_answer(parser, value):
    expected, found = {"IS_VALID": 1, **ANSWERS[parser][value]}, parsed(parser, value)
    assert {field: found[field] for field in expected} == expected


@each(VALID)
def test_full_width_forms_and_invisible_characters_change_nothing(parser, value):
    wide = "".join("\u00a0" if c == " " else chr(ord(c) + 0xFEE0) for c in value)
    assert parsed(parser, f"\ufeff {wide}\u200b ") == parsed(parser, value)
    assert parsed(parser, value)["IS_VALID"] == 1


@each(MALFORMED)
def test_a_malformed_value_has_a_false_flag_and_nothing_else(parser, value):
    assert parsed(parser, value) == dict.fromkeys(parser.schema) | {"IS_VALID": 0}


@pytest.mark.parametrize("parser", VALID)
def test_a_missing_cell_is_neither_valid_nor_invalid(parser):
    assert parsed(parser, None) == dict.fromkeys(parser.schema)


@pytest.mark.parametrize("parser", VALID)
@given(
    noise=st.text(st.characters() | st.sampled_from('\0\ud800²٣ß.,:@/#&([{"- '), max_size=5),
    cut=st.integers(0, 40),
    width=st.sampled_from([0, 1, 200]),
)
def test_no_damage_to_a_value_raises(parser, noise, cut, width):
    values = [value[:cut] + noise + value[cut + width :] for value in VALID[parser]]
    produced = parser(column="c").fit_transform(Columns({"c": Levels.of([*values, noise])}))
    assert set(listed(produced["c_IS_VALID"])) <= {0, 1}


def test_the_region_decides_what_a_national_number_means():
    assert fields(PhoneParser(column="c", region="GB"), "07400 123456")["REGION"] == "GB"
    assert fields(PhoneParser(column="c"), "07400 123456")["IS_VALID"] == 0


def test_only_values_that_rows_hold_are_parsed_and_only_once():
    column = Levels.of(["1 Elm St", "1 Elm St", "2 Elm St"])
    read_address.cache_clear()
    for _ in range(2):
        AddressParser(column="c").transform(Columns({"c": column[:2]}))
    assert read_address.cache_info()[:2] == (1, 1)


@pytest.mark.parametrize("parser", [CreditCardParser, IbanParser])
def test_an_account_number_becomes_a_hash_that_ignores_its_spacing(parser):
    spaced, other = VALID[parser][:2]
    column = cells(spaced, spaced.replace(" ", "").lower(), other, spaced + "0", None)
    hashes = listed(parser(column="c").fit_transform(column)["c"])
    assert hashes[0] == hashes[1]
    assert len({*hashes}) == 4
    assert hashes[-1] is None
    assert not {*hashes[:-1]} & {*column["c"].values}
    assert listed(parser(column="c").fit_transform(column)["c"]) == hashes
    assert fields(parser(column="c"), spaced)["c"] != hashes[0], "other rows give another key"
