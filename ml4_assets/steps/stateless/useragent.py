"""User-agent strings."""

from dataclasses import dataclass
from typing import NamedTuple

from ml4_assets.steps.stateless.parser import Parser, remembered, schema_of

_MOBILE_SYSTEMS = {"Android", "BlackBerry OS", "KaiOS", "Symbian OS", "Windows Phone", "iOS"}


class Agent(NamedTuple):
    is_valid: bool = False
    browser: str | None = None
    browser_version: int | None = None
    os: str | None = None
    os_version: int | None = None
    device: str | None = None
    brand: str | None = None
    is_mobile: bool | None = None
    is_bot: bool | None = None


@remembered
def read_agent(value: str) -> Agent:
    import crawleruseragents
    import ua_parser

    found = ua_parser.parse(value)
    browser, system, device = found.user_agent, found.os, found.device
    # ua-parser alone takes curl and headless Chrome for people.
    is_bot = bool(device and device.family == "Spider") or crawleruseragents.is_crawler(value)
    if not (browser or system or is_bot):
        return Agent()
    return Agent(
        is_valid=True,
        browser=browser.family if browser else None,
        browser_version=_number(browser.major) if browser else None,
        os=system.family if system else None,
        os_version=_number(system.major) if system else None,
        device=device.family if device else None,
        brand=device.brand if device else None,
        is_mobile="Mobi" in value or bool(system and system.family in _MOBILE_SYSTEMS),
        is_bot=is_bot,
    )


def _number(version: str | None) -> int | None:
    return int(version) if version and version.isdecimal() and len(version) < 10 else None


@dataclass(kw_only=True)
class UserAgentParser(Parser):
    """A user agent's `_BROWSER`, `_OS`, `_DEVICE`, their versions, `_IS_MOBILE` and `_IS_BOT`."""

    kind = "stateless.useragent"
    schema = schema_of(Agent)
    read = staticmethod(read_agent)
