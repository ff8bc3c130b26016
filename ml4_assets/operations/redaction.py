"""Keeps card numbers and IBANs out of messages, previews and alerts, whatever column held them."""

import re
from collections.abc import Sequence

from stdnum import ean, iban, luhn

MASK = "[redacted]"
_DIGITS = r"\d{13,19}(?:\.0)?|\d{4}(?:[ -]\d{3,6}){2,}"
_IBAN = r"[A-Za-z]{2}\d\d(?:[A-Za-z0-9]{11,30}|(?:[ -][A-Za-z0-9]{4}){2,}[ -][A-Za-z0-9]{1,4})"
_CANDIDATE = re.compile(rf"(?<![A-Za-z0-9.])(?:{_IBAN}|{_DIGITS})(?![A-Za-z0-9])")
# Of 13 digits only Visa issued cards, and of 14 only Diners. Unix times begin with 1.
_CARD = re.compile(r"4\d{12}|3\d{13}|[1-9]\d{14}|[2-9]\d{15,18}", re.ASCII)
_MOST_GROUPS = 9


def redact(text: str) -> str:
    """Mask what has the shape of an account number and passes its checksum."""
    return _CANDIDATE.sub(lambda found: _masked(found[0]), text)


def are_product_codes(cells: Sequence[str]) -> bool:
    """Tell whether cells are all 13-digit codes, of which those like a card are so by chance."""
    shaped = all(len(cell) == 13 and cell.isdigit() for cell in cells)
    return shaped and 2 * sum(map(_is_account, cells)) < len(cells)


def _masked(text: str) -> str:
    """Try each run of groups, since a year may stand before a number and a word after it."""
    groups, at = list(re.finditer(r"[^ -]+", text)), 0
    kept, written = [], 0
    while at < len(groups):
        runs = (groups[at : at + n] for n in range(min(_MOST_GROUPS, len(groups) - at), 0, -1))
        run = next((run for run in runs if _is_account("".join(group[0] for group in run))), None)
        if run:
            kept += [text[written : run[0].start()], MASK]
            written = run[-1].end()
        at += len(run) if run else 1
    return "".join([*kept, text[written:]])


def _is_account(text: str) -> bool:
    if not text[0].isdigit():
        return bool(iban.is_valid(text, check_country=False))
    number = text.removesuffix(".0")
    is_barcode = len(number) == 13 and ean.is_valid(number)
    return bool(_CARD.fullmatch(number) and luhn.is_valid(number) and not is_barcode)
