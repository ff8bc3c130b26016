"""US ZIP codes."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ml4_assets.columns.cells import ungrouped
from ml4_assets.steps.stateless.parser import Parser, schema_of

# A code that was stored as an integer has lost up to two leading zeros.
ZIP_CODE = re.compile(r"([0-9]{3,5})(?:\s*[-‐–+ ]\s*[0-9]{4}|-|[0-9]{4})?")


class Zip(NamedTuple):
    is_valid: bool = False
    zip5: str | None = None
    zip3: str | None = None
    place: str | None = None
    county: str | None = None
    state: str | None = None
    type: str | None = None
    latitude: float | None = None
    longitude: float | None = None


_UNKNOWN = Zip()


def read_zip(value: str) -> Zip:
    found = ZIP_CODE.fullmatch(ungrouped(value))
    return _directory().get(found[1].zfill(5), _UNKNOWN) if found else _UNKNOWN


@cache
def _directory() -> dict[str, Zip]:
    """Index every code once: the library's own look-up scans its whole list each time."""
    import zipcodes

    directory = {}
    for entry in zipcodes.filter_by():
        code, state, county = entry["zip_code"], entry["state"], entry["county"]
        latitude, longitude = float(entry["lat"] or 0), float(entry["long"] or 0)
        directory[code] = Zip(
            is_valid=True,
            zip5=code,
            zip3=code[:3],
            place=f"{entry['city']}, {state}",
            county=f"{county}, {state}" if county else None,
            state=state,
            type=entry["zip_code_type"],
            latitude=latitude or None,  # the library writes 0 where it does not know
            longitude=longitude if latitude else None,
        )
    return directory


@dataclass(kw_only=True)
class ZipParser(Parser):
    """A US ZIP code's `_PLACE`, `_COUNTY`, `_STATE`, `_LATITUDE` and `_LONGITUDE`."""

    kind = "stateless.zip"
    schema = schema_of(Zip)
    read = staticmethod(read_zip)
