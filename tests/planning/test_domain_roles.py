import numpy as np
import pytest
import zipcodes

from ml4_assets.columns.values import to_levels
from ml4_assets.planning.roles.domains import domain_role
from ml4_assets.steps.stateless.names import first_names
from tests.steps.examples.domains import VALID

RNG = np.random.default_rng(0)


def role(name, values):
    return domain_role(name, to_levels(np.array(values, dtype=object)))


def integers(low, high):
    return RNG.integers(low, high, size=300).tolist()


@pytest.mark.parametrize("parser", VALID, ids=lambda parser: parser.kind)
def test_each_domain_is_recognised(parser):
    domain = parser.kind.removeprefix("stateless.")
    name = {"zip": "billingZIP_2", "names": "Customer Name"}.get(domain, "x")
    assert role(name, [*VALID[parser], None]) == f"{domain}_domain"


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", [4111111111111111, 5555555555554444], "creditcard"),
        ("x", [4111111111111111.0, np.nan], "creditcard"),
        ("x", ["4111-1111-1111-1111", "3782 822463 10005", "unknown"], "creditcard"),
        ("cc_num", integers(10**15, 10**16), "creditcard"),
        ("x", ["a@b.com", "c@d.org", "e@f.de", *["n/a"] * 99], "email"),
        ("phone_number", [2015550123, 2015550124], "phone"),
        ("website", ["example.de", "example.io/a"], "url"),
        ("x", ["02134-1234", "90210-0001"], "zip"),
    ],
)
def test_other_spellings_are_recognised(name, values, expected):
    assert role(name, values) == f"{expected}_domain"


def test_many_real_zip_codes_or_common_names_need_no_column_name():
    assert role("x", [int(z["zip_code"]) for z in zipcodes.filter_by_state("OH")]) == "zip_domain"
    assert role("x", [f"{first} Smith" for first in list(first_names())[:50]]) == "names_domain"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("salary", integers(10_000, 100_000)),
        ("order", list(range(12_007, 12_090))),
        ("store", [10001, 90210]),
        ("zip_size", integers(100, 100_000)),
        ("postcode", ["SW1A 1AA", "EC1A 1BB"]),
        ("transaction", integers(4 * 10**15, 5 * 10**15)),
        ("epoch", integers(16 * 10**11, 17 * 10**11)),
        ("imei", ["490154203237518", "356938035643809"]),
        ("account", [2015550123, 2015550124]),
        ("mobile_bytes", integers(10**9, 10**10)),
        ("day", ["2024-01-05", "2024-02-11 10:00"]),
        ("app", ["1.2.0.4", "2.0.11.1"]),
        ("file", ["report.pdf", "setup.py"]),
        ("sku", [f"AB{number}" for number in integers(10**12, 10**13)]),
        ("city_name", ["Austin", "Charlotte", "Madison"]),
        ("name", ["Blue Widget", "Steel Bolt"]),
        ("term", ["36 months", "60 months"]),
        ("settings", ['{"size": 1}', '{"size": 2}']),
        ("note", ["Write to a@b.com", "See https://example.com now"]),
        ("empty", [None]),
    ],
)
def test_look_alikes_get_no_role(name, values):
    assert role(name, values) is None
