"""What the user's MaxMind databases say about an IP address."""

from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ml4_assets.columns import Columns
from ml4_assets.errors import InputError
from ml4_assets.steps.stateless.parser import Parser, schema_of

if TYPE_CHECKING:
    from maxminddb import Reader

IpAddress = IPv4Address | IPv6Address


class Place(NamedTuple):
    country_iso: str | None = None
    state: str | None = None
    city: str | None = None
    latitude: float | None = None
    longitude: float | None = None


class Owner(NamedTuple):
    asn: str | None = None
    org: str | None = None


_NOWHERE, _NOBODY = Place(), Owner()


class Databases(NamedTuple):
    city: "Reader | None" = None
    asn: "Reader | None" = None

    def place(self, address: IpAddress) -> Place:
        if self.city is None or not (record := _look_up(self.city, address)):
            return _NOWHERE
        location = record.get("location", {})
        return Place(
            record.get("country", {}).get("iso_code"),
            (record.get("subdivisions") or [{}])[0].get("iso_code"),
            record.get("city", {}).get("names", {}).get("en"),
            location.get("latitude"),
            location.get("longitude"),
        )

    def owner(self, address: IpAddress) -> Owner:
        if self.asn is None or not (record := _look_up(self.asn, address)):
            return _NOBODY
        number = record.get("autonomous_system_number")
        return Owner(number and f"AS{number}", record.get("autonomous_system_organization"))


def _look_up(database: "Reader", address: IpAddress) -> Any:
    try:
        return database.get(address)
    except ValueError:  # an IPv6 address, and a database of IPv4 alone
        return None


@dataclass(kw_only=True)
class LocatingParser(Parser):
    """A parser with fields that come from MaxMind databases."""

    ip_prefix: ClassVar[str] = ""
    """What the names of those fields start with."""

    city_database: str | None = None
    asn_database: str | None = None

    def fit(self, columns: Columns) -> None:
        self.files_ = self._find(self.city_database, Place), self._find(self.asn_database, Owner)

    def arguments(self) -> tuple[Databases]:
        """Open the files that fitting found. One that has turned up since stays unread."""
        return (Databases(*[_open(path) if path else None for path in self.files_]),)

    def _find(self, path: str | None, record: type) -> str | None:
        fields = (self.ip_prefix + field for field in schema_of(record))
        names = [self.name_of(field) for field in fields if field not in self.omit]
        if path is None or not names:
            return None
        file = Path(path).expanduser().absolute()
        if not file.is_file():
            self.degrade(f"there is no MaxMind database at {path!r}", names)
            return None
        return str(file)


def _open(path: str) -> "Reader":
    try:
        status = Path(path).stat()
        return _reader(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(
            f"The model was fitted with the MaxMind database {path!r}, which cannot be opened "
            f"({error.strerror}). Put the file back, or train again without it."
        ) from error


@lru_cache(maxsize=8)
def _reader(path: str, *version: int) -> "Reader":
    """Open a file once for each version of it: MaxMind's are replaced every few days."""
    import maxminddb

    try:
        return maxminddb.open_database(path)
    except maxminddb.InvalidDatabaseError as error:
        raise InputError(
            f"{path!r} is not a MaxMind database. Give the unpacked .mmdb file."
        ) from error
