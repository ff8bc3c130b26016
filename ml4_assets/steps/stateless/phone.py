"""Phone numbers."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ml4_assets.steps.stateless.parser import Parser, remembered, schema_of


class Phone(NamedTuple):
    is_valid: bool = False
    region: str | None = None
    prefix: str | None = None
    line_type: str | None = None
    carrier: str | None = None


@remembered
def read_phone(value: str, region: str) -> Phone:
    phone = _read(value, region)
    # A number that was stored as an integer has lost its plus.
    if not phone.is_valid and value.isdigit() and len(value) > 10:
        return _read(f"+{value.removeprefix('00')}", region)
    return phone


def _read(value: str, region: str) -> Phone:
    import phonenumbers.carrier

    try:
        number = phonenumbers.parse(value, region)
    except phonenumbers.NumberParseException:
        return Phone()
    line_type = phonenumbers.number_type(number)
    if line_type == phonenumbers.PhoneNumberType.UNKNOWN:  # which is how the library finds invalid
        return Phone()
    return Phone(
        is_valid=True,
        region=phonenumbers.region_code_for_number(number),
        prefix=f"+{number.country_code} {str(number.national_number)[:3]}",
        line_type=_line_types()[line_type],
        carrier=phonenumbers.carrier.name_for_valid_number(number, "en") or None,
    )


@cache
def _line_types() -> dict[int, str]:
    from phonenumbers import PhoneNumberType

    return {code: name.lower() for name, code in vars(PhoneNumberType).items() if name.isupper()}


@dataclass(kw_only=True)
class PhoneParser(Parser):
    """A phone number's `_IS_VALID`, `_REGION`, `_PREFIX`, `_LINE_TYPE` and `_CARRIER`."""

    kind = "stateless.phone"
    schema = schema_of(Phone)
    read = staticmethod(read_phone)

    region: str = "US"

    def arguments(self) -> tuple[str]:
        return (self.region,)
