"""Each parser's CPU time, over that of bare calls to its libraries on the distinct values.

The calls are those that the parser's outputs need. Reference data is loaded before either is
timed, and the parsers' caches are emptied before each run.
"""

import argparse
import hashlib
import ipaddress
import json
import random
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

import crawleruseragents
import email_validator
import numpy as np
import phonenumbers.carrier
import tldextract
import ua_parser
import usaddress
import zipcodes
from stdnum import iban, luhn, vatin

from benchmarks.identities import MAKERS
from benchmarks.markdown import print_table
from benchmarks.timing import forget_parsed_values, least, seconds
from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.registry import registry
from ml4_assets.steps.stateless.geoip import LocatingParser, Owner, Place
from ml4_assets.steps.stateless.names import first_names

EXTRACT = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)


def ip(value: str) -> object:
    address = ipaddress.ip_address(value)
    return address.is_global, address.is_private, address.is_multicast


def useragent(value: str) -> object:
    return ua_parser.parse(value), crawleruseragents.is_crawler(value)


def device_info(value: str) -> object:
    device = json.loads(value)
    return useragent(device["ua"]), ip(device["ip"])


def names(value: str) -> object:
    """No library parses a name: this is only the look-up in the table of first names."""
    return first_names().get(value.lower().split()[0])


def phone(value: str) -> object:
    number = phonenumbers.parse(value, "US")
    carrier = phonenumbers.carrier.name_for_valid_number(number, "en")
    return phonenumbers.number_type(number), phonenumbers.region_code_for_number(number), carrier


def account(is_valid: Callable[[str], bool], value: str) -> object:
    return is_valid(value), hashlib.blake2b(value.encode(), key=b"key", digest_size=10).hexdigest()


LIBRARIES: dict[str, Callable[[str], object]] = {
    "email": partial(email_validator.validate_email, check_deliverability=False),
    "url": lambda value: (urlsplit(value), EXTRACT(value)),
    "ip": ip,
    "useragent": useragent,
    "device_info": device_info,
    "names": names,
    "address": usaddress.parse,
    "zip": zipcodes.matching,
    "phone": phone,
    "creditcard": partial(account, luhn.is_valid),
    "iban": partial(account, partial(iban.is_valid, check_country=False)),
    "vat": vatin.is_valid,
}


def measure(domain: str, n_values: int, n_rows: int) -> tuple:
    rng = random.Random(0)
    values = Levels.of(MAKERS[domain](rng, rng.random() < 0.1) for _ in range(n_values)).values
    columns = Columns({"c": Levels(np.arange(n_rows) % len(values), values)})
    row = Columns({"c": Levels.of(values[:1])})
    step, library = registry()[f"stateless.{domain}"](column="c"), LIBRARIES[domain]
    if isinstance(step, LocatingParser):  # as planned where no database is configured
        step.omit = (*step.fields_from(Place), *step.fields_from(Owner))
    step.fit_transform(row), library(values[0])

    def afresh(work: Callable, argument: object) -> float:
        forget_parsed_values()
        return seconds(work, argument)

    single, theirs, first, again = least(
        partial(afresh, step.transform, row),
        partial(seconds, lambda: list(map(library, values))),
        partial(afresh, step.fit_transform, columns),
        partial(seconds, step.fit_transform, columns),
    )
    each = 1e6 / len(values)
    return domain, theirs * each, first * each, first / theirs, again / theirs, single * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="*", default=list(LIBRARIES))
    parser.add_argument("--values", type=int, default=5_000)
    parser.add_argument("--rows", type=int, default=10_000)
    args = parser.parse_args()
    print_table(
        ("Parser", "Library, µs a value", "Ours, µs a value", "Ratio", "Repeated", "One row, µs"),
        (measure(domain, args.values, args.rows) for domain in args.domains),
    )


if __name__ == "__main__":
    main()
