"""IP addresses."""

import re
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address
from typing import NamedTuple

from ml4_assets.steps.stateless.geoip import Databases, IpAddress, LocatingParser, Owner, Place
from ml4_assets.steps.stateless.parser import Record, remembered, schema_of

_WITH_PORT = re.compile(r"([\d.]+):\d+|\[(.+)\](?::\d+)?")
_UNPLACED = Place() + Owner()


class Ip(NamedTuple):
    is_valid: bool = False
    version: int | None = None
    is_private: bool | None = None
    is_bogon: bool | None = None
    block: str | None = None
    network: str | None = None


def address_in(value: str) -> IpAddress | None:
    """Read an address, with or without a port. IPv4 that is wrapped in IPv6 is IPv4."""
    if ":" in value and (found := _WITH_PORT.fullmatch(value)):
        value = found[1] or found[2]
    try:
        address = ip_address(value)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


@remembered
def read_ip(value: str, databases: Databases) -> Record:
    if (address := address_in(value)) is None:
        return Ip() + _UNPLACED
    # 100.64.0.0/10 is neither private nor global, and multicast counts as global.
    is_routed = address.is_global and not address.is_multicast
    is_private = not is_routed and address.is_private
    packed, version = address.packed, address.version
    if version == 4:
        start = f"{packed[0]}.{packed[1]}"
        block, network = f"{start}.0.0/16", f"{start}.{packed[2]}.0/24"
    else:
        block, network = f"{packed[:4].hex(':', 2)}::/32", f"{packed[:6].hex(':', 2)}::/48"
    fields = True, version, is_private, not is_routed, block, network
    if databases == (None, None):
        return fields + _UNPLACED
    return fields + databases.place(address) + databases.owner(address)


@dataclass(kw_only=True)
class IpParser(LocatingParser):
    """An address's `_NETWORK`, `_IS_PRIVATE` and `_IS_BOGON`; with MaxMind, its place and owner."""

    kind = "stateless.ip"
    schema = schema_of(Ip, Place, Owner)
    read = staticmethod(read_ip)
