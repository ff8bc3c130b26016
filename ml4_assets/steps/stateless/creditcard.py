"""Payment card numbers."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from ml4_assets.steps.stateless.account import AccountParser, unspaced
from ml4_assets.steps.stateless.parser import schema_of

# Each scheme's leading digits and lengths. The first that fits is taken.
_SCHEMES = {
    "visa": r"4(?:\d{12}|\d{15}|\d{18})",
    "mastercard": r"(?=5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720)\d{16}",
    "amex": r"3[47]\d{13}",
    "discover": r"(?=6011|64[4-9]|65)\d{16,19}",
    "jcb": r"(?=352[89]|35[3-8])\d{16,19}",
    "diners": r"(?=30[0-5]|3[689])\d{14,19}",
    "unionpay": r"62\d{14,17}",
    "mir": r"220[0-4]\d{12,15}",
    "maestro": r"(?=5018|5020|5038|5893|6304|6759|676[1-3])\d{12,19}",
    "other": r"[1-9]\d{11,18}",
}
_NUMBER = re.compile("|".join(f"(?P<{name}>{form})" for name, form in _SCHEMES.items()), re.ASCII)


class Card(NamedTuple):
    is_valid: bool = False
    scheme: str | None = None
    bin: str | None = None
    length: int | None = None


def read_card(value: str) -> Card:
    from stdnum import luhn

    number = unspaced(value)
    found = _NUMBER.fullmatch(number)
    if not found or luhn.checksum(number):
        return Card()
    return Card(True, found.lastgroup, number[:6], len(number))


@dataclass(kw_only=True)
class CreditCardParser(AccountParser):
    """A card's `_IS_VALID` (Luhn), `_SCHEME`, `_BIN` and `_LENGTH`. The column becomes a hash."""

    kind = "stateless.creditcard"
    schema = schema_of(Card)
    read = staticmethod(read_card)
