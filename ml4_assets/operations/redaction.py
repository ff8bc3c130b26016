"""Keeps card numbers and IBANs out of messages, previews and alerts, whatever column held them."""

import re

MASK = "[redacted]"
_CARD = r"\d{13,19}(?:\.0)?|\d{4}(?:[ -]\d{3,6}){2,4}"
_IBAN = r"[A-Za-z]{2}\d\d(?:[A-Za-z0-9]{11,30}|(?:[ -][A-Za-z0-9]{4}){2,7}[ -][A-Za-z0-9]{1,4})"
_ACCOUNT = re.compile(rf"(?<![A-Za-z0-9.])(?:{_IBAN}|{_CARD})(?![A-Za-z0-9])")


def redact(text: str) -> str:
    return _ACCOUNT.sub(MASK, text)
