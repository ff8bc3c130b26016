"""JSON objects that describe a device."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from ml4_assets.steps.stateless.geoip import Databases, LocatingParser
from ml4_assets.steps.stateless.ip import IpParser, read_ip
from ml4_assets.steps.stateless.parser import Record, plain, remembered, schema_of
from ml4_assets.steps.stateless.useragent import UserAgentParser, read_agent

_SPELLINGS = {
    "agent": ("useragent", "ua", "httpuseragent", "browseruseragent"),
    "ip": ("ip", "ipaddress", "ipaddr", "clientip", "remoteaddr", "remoteip"),
    "platform": ("platform", "os", "osname"),
    "model": ("model", "devicemodel"),
    "language": ("language", "lang", "locale", "acceptlanguage"),
    "timezone": ("timezone", "tz"),
    "screen": ("screen", "resolution", "screenresolution", "screensize"),
}
_MEANINGS = {key: meaning for meaning, keys in _SPELLINGS.items() for key in keys}
_NO_AGENT, _NO_IP = (None,) * len(UserAgentParser.schema), (None,) * len(IpParser.schema)


class Device(NamedTuple):
    is_valid: bool = False
    n_keys: int | None = None
    platform: str | None = None
    model: str | None = None
    language: str | None = None
    timezone: str | None = None
    screen: str | None = None


def entries_in(value: str) -> tuple[int, dict[str, str]] | None:
    """Count the keys of a JSON object, at any depth, and return the entries that we know."""
    try:
        objects = [json.loads(value)]
    except (ValueError, RecursionError):
        return None
    if not isinstance(objects[0], dict):
        return None
    entries: dict[str, str] = {}
    for found in objects:  # grows as it goes, so that the shallowest key wins
        for key, entry in found.items():
            if isinstance(entry, dict):
                objects.append(entry)
            elif entry is not None and (meaning := _meaning(key)) and (text := plain(str(entry))):
                entries.setdefault(meaning, text)
    return sum(map(len, objects)), entries


@remembered
def _meaning(key: str) -> str | None:
    return _MEANINGS.get("".join(filter(str.isalpha, key)).lower())


@remembered
def read_device(value: str, databases: Databases) -> Record:
    if (found := entries_in(value)) is None:
        return Device() + _NO_AGENT + _NO_IP
    n_keys, entries = found
    settings = [entries[key].lower() if key in entries else None for key in Device._fields[2:]]
    agent = read_agent(entries["agent"]) if "agent" in entries else _NO_AGENT
    ip = read_ip(entries["ip"], databases) if "ip" in entries else _NO_IP
    return (True, n_keys, *settings, *agent, *ip)


@dataclass(kw_only=True)
class DeviceInfoParser(LocatingParser):
    """A device's `_LANGUAGE`, `_TIMEZONE` and `_SCREEN`, with `_UA_<FIELD>` and `_IP_<FIELD>`."""

    kind = "stateless.device_info"
    ip_prefix = "IP_"
    schema = (
        schema_of(Device)
        | {f"UA_{field}": kind for field, kind in UserAgentParser.schema.items()}
        | {f"IP_{field}": kind for field, kind in IpParser.schema.items()}
    )
    read = staticmethod(read_device)
