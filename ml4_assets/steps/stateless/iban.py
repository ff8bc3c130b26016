"""International bank account numbers."""

from dataclasses import dataclass
from typing import NamedTuple

from ml4_assets.steps.stateless.account import AccountParser, unspaced
from ml4_assets.steps.stateless.parser import schema_of


class Iban(NamedTuple):
    is_valid: bool = False
    country: str | None = None
    length: int | None = None


def read_iban(value: str) -> Iban:
    import stdnum.iban

    number = unspaced(value).removeprefix("IBAN")
    # National checks are left out: some look the bank up in a list that goes out of date.
    if not stdnum.iban.is_valid(number, check_country=False):
        return Iban()
    return Iban(True, number[:2], len(number))


@dataclass(kw_only=True)
class IbanParser(AccountParser):
    """An IBAN's `_IS_VALID` (checksum), `_COUNTRY` and `_LENGTH`. The column becomes a hash."""

    kind = "stateless.iban"
    schema = schema_of(Iban)
    read = staticmethod(read_iban)
