"""US street addresses."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ml4_assets.steps.stateless.parser import Parser, remembered, schema_of
from ml4_assets.steps.stateless.zip import read_zip

ABBREVIATIONS = {
    "AVENUE": "AVE",
    "BOULEVARD": "BLVD",
    "CIRCLE": "CIR",
    "COURT": "CT",
    "DRIVE": "DR",
    "HIGHWAY": "HWY",
    "LANE": "LN",
    "PARKWAY": "PKWY",
    "PLACE": "PL",
    "ROAD": "RD",
    "SQUARE": "SQ",
    "STREET": "ST",
    "TERRACE": "TER",
    "TRAIL": "TRL",
}
_DIRECTIONS = {"NORTH": "N", "EAST": "E", "SOUTH": "S", "WEST": "W"}
_SHORT = ABBREVIATIONS | _DIRECTIONS
_BUSINESS_UNITS = {"DEPT", "FL", "FLOOR", "OFC", "OFFICE", "RM", "ROOM", "STE", "SUITE"}


class Address(NamedTuple):
    is_valid: bool = False
    number: int | None = None
    street: str | None = None
    street_type: str | None = None
    city: str | None = None
    state: str | None = None
    zip5: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    has_unit: bool | None = None
    is_po_box: bool | None = None
    is_commercial: bool | None = None


@remembered
def read_address(value: str) -> Address:
    import usaddress

    parts: dict[str, str] = {}
    street = []
    # `tag` would join the words for us, but it raises when a label comes twice.
    for token, label in usaddress.parse(value.upper()):
        word = token.replace(".", "").strip(",;()\n")
        parts[label] = f"{parts[label]} {word}" if label in parts else word
        if label.startswith("StreetName"):
            street.append(_SHORT.get(word, word))
    number, is_po_box = parts.get("AddressNumber", ""), "USPSBoxID" in parts
    street_type = parts.get("StreetNamePostType")
    if not (is_po_box or (street and (street_type or any(map(str.isdigit, number))))):
        return Address()
    area = read_zip(parts.get("ZipCode", ""))
    return Address(
        is_valid=True,
        number=int(number) if number.isdecimal() and len(number) < 10 else None,
        street=" ".join(street) or None,
        street_type=_SHORT.get(street_type, street_type) if street_type else None,
        city=parts.get("PlaceName"),
        state=_state_code(parts.get("StateName", "")) or area.state,
        zip5=area.zip5,
        latitude=area.latitude,
        longitude=area.longitude,
        has_unit="OccupancyIdentifier" in parts,
        is_po_box=is_po_box,
        is_commercial=not _BUSINESS_UNITS.isdisjoint(parts.get("OccupancyType", "").split()),
    )


def _state_code(name: str) -> str | None:
    return name if len(name) <= 2 else _state_codes().get(name)


@cache
def _state_codes() -> dict[str, str]:
    from holidays.countries.united_states import UnitedStates

    return {name.upper(): code for name, code in UnitedStates.subdivisions_aliases.items()}


@dataclass(kw_only=True)
class AddressParser(Parser):
    """A US address's `_STREET`, `_CITY`, `_STATE`, `_ZIP5`, `_IS_PO_BOX` and `_IS_COMMERCIAL`."""

    kind = "stateless.address"
    schema = schema_of(Address)
    read = staticmethod(read_address)
