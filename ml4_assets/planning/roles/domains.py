"""Recognise emails, addresses, card numbers and the like from a column's values.

Each test looks at the shape of a few distinct values first, and calls a parser only if that fits.
Where shape and checksum are weak evidence, the column's name must agree.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Levels
from ml4_assets.columns.cells import ungrouped
from ml4_assets.columns.names import name_words
from ml4_assets.steps.stateless.account import unspaced
from ml4_assets.steps.stateless.address import ABBREVIATIONS
from ml4_assets.steps.stateless.creditcard import read_card
from ml4_assets.steps.stateless.device_info import entries_in
from ml4_assets.steps.stateless.iban import read_iban
from ml4_assets.steps.stateless.ip import address_in
from ml4_assets.steps.stateless.names import read_name
from ml4_assets.steps.stateless.parser import plain
from ml4_assets.steps.stateless.phone import read_phone
from ml4_assets.steps.stateless.vat import read_vat
from ml4_assets.steps.stateless.zip import ZIP_CODE, read_zip

_SAMPLE = 100
_MOST = 0.7
_LONGEST = 4_000
_STREET_TYPES = "|".join([*ABBREVIATIONS, *ABBREVIATIONS.values(), "WAY", "BROADWAY"])
_PEOPLE = (
    "(?:full|first|given|fore|holder|cardholder|customer|client|buyer|passenger|patient|employee"
    "|applicant|contact|person|recipient|sender|billing|shipping)"
)


@dataclass(frozen=True)
class _Sample:
    name: str
    """The column's name as lower-case words, with spaces between them."""
    values: list[str]

    def named(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", self.name))

    def mostly(self, test: Callable[[str], object], share: float = _MOST) -> bool:
        """Say whether a share of the values pass, giving up as soon as too many have failed."""
        spare = (1 - share) * len(self.values)
        for value in self.values:
            spare -= not test(value)
            if spare < -1e-9:
                return False
        return True

    def shaped(self, pattern: str, share: float = _MOST) -> bool:
        return self.mostly(re.compile(pattern, re.IGNORECASE | re.DOTALL).fullmatch, share)


def domain_role(name: str, column: Levels, among: Collection[str] | None = None) -> str | None:
    """Return the list of ``DataConfig`` that the column belongs in, if a parser suits it."""
    held = np.flatnonzero(column.counts())
    if not len(held):
        return None
    chosen = held[np.linspace(0, len(held) - 1, min(len(held), _SAMPLE)).astype(int)]
    values = [plain(value[:_LONGEST]) for value in column.values[chosen]]
    sample = _Sample(" ".join(name_words(name)), values)
    return next((role for role in among or _TESTS if _TESTS[role](sample)), None)


def account_role(name: str, column: Levels) -> str | None:
    """Do the same for card numbers and IBANs alone, which no model may hold in the clear."""
    return domain_role(name, column, ("creditcard_domain", "iban_domain"))


def _is_card(sample: _Sample) -> bool:
    # A missed column would be stored in the clear, so half will do: by chance, a tenth pass Luhn.
    if not sample.shaped(r"(?:\d[ .‐–-]{0,2}){13,19}", 0.5):
        return False
    named = sample.named(r"(?:(?:credit)?card|cc|pan) ?(?:number|num|no|nr)?$")
    return named or sample.mostly(lambda value: read_card(value).scheme not in (None, "other"), 0.5)


def _is_iban(sample: _Sample) -> bool:
    if not sample.shaped(r"(?:IBAN ?)?[a-z]{2} ?\d\d[a-z\d .-]{11,42}", 0.5):
        return False
    return sample.named("iban") or sample.mostly(lambda value: read_iban(value).is_valid, 0.3)


def _is_vat(sample: _Sample) -> bool:
    if not sample.mostly(lambda value: re.fullmatch(r"[A-Z]{2,5}\d[A-Z\d]{6,14}", unspaced(value))):
        return False
    return sample.mostly(
        lambda value: read_vat(value).is_valid, 0.3 if sample.named("vat") else 0.6
    )


def _is_email(sample: _Sample) -> bool:
    return sample.shaped(r"(?:[^@<]{1,64}<)?[^@\s/]{1,64}@[\w.-]+\.[^\W\d][\w-]+>?")


def _is_url(sample: _Sample) -> bool:
    if sample.shaped(r"(?:(?:https?|ftp)://|www\.)\S+"):
        return True
    # Without a scheme, a file name or a dotted code has the same shape.
    named = sample.named("url|link|site|website|homepage|domain|host|hostname|referr?er")
    endings = "[a-z]{2,}" if named else "(?:com|org|net|edu|gov)"
    return sample.shaped(rf"(?:https?://)?[\w.-]{{1,253}}\.{endings}(?:[/?:]\S*)?")


def _is_ip(sample: _Sample) -> bool:
    if sample.named("version|build|release") or not sample.mostly(address_in):
        return False
    return sample.named("ip|ipv|addr|address") or not sample.shaped(r"\d\.\d+\.\d+\.\d+")


def _is_useragent(sample: _Sample) -> bool:
    if sample.named("ua|user ?agent") and sample.shaped(r"[\w .-]+/\d.*", 0.5):
        return True
    return sample.shaped(r"(?:Mozilla|Opera|Dalvik|curl|okhttp|python-requests)/\d.*", 0.5)


def _is_device_info(sample: _Sample) -> bool:
    def describes_device(value: str) -> bool:
        entries = found[1] if (found := entries_in(value)) else {}
        return "agent" in entries or "ip" in entries or len(entries) >= 2

    return sample.shaped(r"\{.*\}") and sample.mostly(describes_device)


def _is_zip(sample: _Sample) -> bool:
    def is_real(value: str) -> bool:
        return read_zip(value).is_valid

    # Four in ten five-digit numbers are ZIP codes, as are as many German or French postcodes.
    if sample.named("zip|zipcode|postal|postalcode|postcode|post code"):
        return sample.mostly(lambda v: ZIP_CODE.fullmatch(ungrouped(v))) and sample.mostly(is_real)
    if sample.shaped(r"\d{5}-\d{4}"):
        return sample.mostly(is_real, 0.9)
    if len(sample.values) < 30 or not sample.shaped(r"\d{5}(?:-\d{4})?", 0.85):
        return False
    # Serial numbers can fall in a range where nearly every code is in use.
    codes = [value[:5] for value in sample.values if re.match(r"[0-9]{5}", value)]
    if not codes or int(max(codes)) - int(min(codes)) < 1_000:
        return False
    import zipcodes

    # Most such columns are no ZIP codes, and a few look-ups cost less than the parser's index.
    return _Sample(sample.name, codes).mostly(zipcodes.is_real, 0.95)


def _is_phone(sample: _Sample) -> bool:
    if not sample.shaped(r"[+(]{0,2}(?:\d[ ()./‐–-]{0,3}){9,15}(?:(?:x|ext\.?) ?\d+)?"):
        return False
    if sample.named(r"(?:(?:tele|cell)?phone|tel|mobile|fax|msisdn) ?(?:number|num|no|nr)?$"):
        return True
    punctuated = sample.shaped(r"\+.*|(?:1[ .-])?\(?\d{3}[ ).-]{1,2}\d{3}[ .-]\d{4}.*")
    return punctuated and sample.mostly(lambda value: read_phone(value, "US").is_valid, 0.6)


def _is_address(sample: _Sample) -> bool:
    box = r"P\.? ?O\.? Box \d.{0,80}"
    street = rf"\d[\w/-]*\s+(?:\S+\s+){{1,5}}(?:{_STREET_TYPES})\b.{{0,80}}"
    return sample.shaped(f"{box}|{street}", 0.4 if sample.named("address|addr|street") else _MOST)


def _is_name(sample: _Sample) -> bool:
    def is_common(value: str) -> bool:
        return (read_name(value).rank or np.inf) <= 3_000

    word = r"[^\W\d_][^\s\d]*"
    if sample.named(rf"^name$|{_PEOPLE} ?name$|card ?holder$"):
        fits = sample.shaped(rf"{word}(?:\s+\S+){{0,5}}")
        return fits and sample.mostly(is_common, 0.5)
    # Many places and products are named after people, so it takes many names, nearly all common.
    fits = len(sample.values) >= 30 and sample.shaped(rf"{word}(?:\s+{word}){{1,2}}", 0.9)
    return fits and sample.mostly(is_common, 0.8)


_TESTS: dict[str, Callable[[_Sample], bool]] = {
    "creditcard_domain": _is_card,
    "iban_domain": _is_iban,
    "vat_domain": _is_vat,
    "email_domain": _is_email,
    "ip_domain": _is_ip,
    "url_domain": _is_url,
    "useragent_domain": _is_useragent,
    "device_info_domain": _is_device_info,
    "zip_domain": _is_zip,
    "phone_domain": _is_phone,
    "address_domain": _is_address,
    "names_domain": _is_name,
}
