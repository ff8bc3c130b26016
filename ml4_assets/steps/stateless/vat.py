"""VAT numbers."""

from dataclasses import dataclass
from typing import NamedTuple

from ml4_assets.steps.stateless.account import unspaced
from ml4_assets.steps.stateless.parser import Parser, remembered, schema_of

_COUNTRIES = {"EL": "GR", "XI": "GB"}  # prefixes that are not their country's ISO code


class Vat(NamedTuple):
    is_valid: bool = False
    country: str | None = None
    length: int | None = None


@remembered
def read_vat(value: str) -> Vat:
    import stdnum.vatin

    try:
        number = stdnum.vatin.validate(unspaced(value))
    except ValueError:
        return Vat()
    prefix = unspaced(value)[:2]
    return Vat(True, _COUNTRIES.get(prefix, prefix), len(number))


@dataclass(kw_only=True)
class VatParser(Parser):
    """A VAT number's `_IS_VALID` (its country's checksum), `_COUNTRY` and `_LENGTH`."""

    kind = "stateless.vat"
    schema = schema_of(Vat)
    read = staticmethod(read_vat)
