"""Made-up values of each domain. Nearly all are distinct, and a risky one differs only inside."""

import json
import random
import string
from collections.abc import Callable
from functools import cache

import zipcodes
from stdnum import iban, luhn
from stdnum.iso7064 import mod_11_10

Maker = Callable[[random.Random, bool], str]


def _digits(rng: random.Random, count: int) -> str:
    return "".join(rng.choices(string.digits, k=count))


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 9)))


@cache
def _areas(*states: str) -> list[dict]:
    return [area for state in states for area in zipcodes.filter_by_state(state)]


def _area(rng: random.Random, risky: bool) -> dict:
    return rng.choice(_areas("NV", "FL", "NJ") if risky else _areas("OH", "GA", "NY", "UT"))


def email(rng: random.Random, risky: bool) -> str:
    hosts = ("mailinator.com", "yopmail.com") if risky else ("gmail.com", "yahoo.com", "gmx.net")
    return f"{_word(rng)}{_digits(rng, 2)}@{rng.choice(hosts)}"


def url(rng: random.Random, risky: bool) -> str:
    hosts = ("bit.ly", "tinyurl.com") if risky else ("www.example.com", "example.org")
    return f"https://{rng.choice(hosts)}/{_word(rng)}?ref={_digits(rng, 4)}"


def ip(rng: random.Random, risky: bool) -> str:
    block = rng.choice(("100.64", "172.20") if risky else ("100.12", "172.58", "81.2"))
    return f"{block}.{rng.randrange(256)}.{rng.randrange(256)}"


def useragent(rng: random.Random, risky: bool) -> str:
    version = f"{rng.randint(100, 130)}.0.{rng.randint(4000, 7000)}.{rng.randrange(200)}"
    return (
        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
        f"{'Headless' * risky}Chrome/{version} Safari/537.36"
    )


def device_info(rng: random.Random, risky: bool) -> str:
    return json.dumps({"ua": useragent(rng, False), "ip": ip(rng, risky), "lang": "en-US"})


def names(rng: random.Random, risky: bool) -> str:
    first = rng.choice(("James", "Mary", "Daniel", "Sarah", "Maria", "David"))
    return f"{first.replace('a', 'а') if risky else first} {_word(rng).title()}"


def address(rng: random.Random, risky: bool) -> str:
    area, number = _area(rng, False), rng.randint(1, 9999)
    line = f"PO Box {number}" if risky else f"{number} {rng.choice(('Oak', 'Main', 'Hill'))} St"
    return f"{line}, {area['city']}, {area['state']} {area['zip_code']}"


def zip_code(rng: random.Random, risky: bool) -> str:
    return f"{_area(rng, risky)['zip_code']}-{_digits(rng, 4)}"


def phone(rng: random.Random, risky: bool) -> str:
    code = rng.choice((800, 888) if risky else (201, 415, 808))
    return f"({code}) {rng.randint(200, 999)}-{_digits(rng, 4)}"


def creditcard(rng: random.Random, risky: bool) -> str:
    issuer = rng.choice(("400000", "510510") if risky else ("411111", "424242", "555555"))
    number = issuer + _digits(rng, 9)
    return number + luhn.calc_check_digit(number)


def bank_account(rng: random.Random, risky: bool) -> str:
    country, account = "LT" if risky else "AT", _digits(rng, 16)
    return country + iban.calc_check_digits(f"{country}00{account}") + account


def vat(rng: random.Random, risky: bool) -> str:
    number = f"{rng.randint(1, 9)}{_digits(rng, 7)}"
    return f"DE{number}{(int(mod_11_10.calc_check_digit(number)) + risky) % 10}"


MAKERS: dict[str, Maker] = {
    "email": email,
    "url": url,
    "ip": ip,
    "useragent": useragent,
    "device_info": device_info,
    "names": names,
    "address": address,
    "zip": zip_code,
    "phone": phone,
    "creditcard": creditcard,
    "iban": bank_account,
    "vat": vat,
}
