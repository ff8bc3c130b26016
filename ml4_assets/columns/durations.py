"""Times of day and durations, as seconds."""

import re
from contextlib import suppress

import pandas as pd

CLOCK_FORMATS = ("h:mm", "m:ss")
"""What a cell with one colon means. All else reads the same in both."""
CLOCK = re.compile(
    r"(?P<sign>[-+]?)(?P<first>\d{1,9})(?::(?P<second>[0-5]\d)|(?= ?[AP]\.?M))"
    r"(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)?\s?(?:(?P<half>[AP])\.?M\.?)?"
    r"(?:Z|[-+]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)
# A lone letter is no unit: `3D` and `5 m` are other things.
_UNIT = r"days?|hours?|hrs?|min(?:ute)?s?|sec(?:ond)?s?|ms"
_AMOUNT = r"\d+(?:\.\d+)? ?"
_SPAN = re.compile(
    rf"-?(?:{_AMOUNT}(?:{_UNIT})|(?:{_AMOUNT}(?:{_UNIT}|[dhms]),? ?){{2,5}}"
    rf"|\d+ days?,? \+?\d\d?:\d\d:\d\d(?:\.\d+)?|P(?:\d+D)?T(?:[\d.]+[HMS]){{1,3}})",
    re.IGNORECASE,
)
_PART = re.compile(r"(\d+(?:\.\d+)?) ?(ms|[dhms])")
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1, "ms": 0.001}


def duration(text: str, clock_format: str) -> float | None:
    """Read `08:15:30`, `8:15 PM`, `0 days 01:20:00`, `1h 20m`, `PT1H20M` and the like."""
    if clock := CLOCK.fullmatch(text):
        return _of_clock(clock, clock_format)
    if _SPAN.fullmatch(text):
        if ":" in text:
            with suppress(ValueError):
                return float(pd.Timedelta(text).total_seconds())
            return None
        total = sum(float(n) * _SECONDS[unit] for n, unit in _PART.findall(text.lower()))
        return -total if text[0] == "-" else total
    # The short form of a column that otherwise has two units.
    part = _PART.fullmatch(text.lower())
    return float(part[1]) * _SECONDS[part[2]] if part else None


def is_duration(text: str) -> bool:
    """Tell whether a cell can be nothing else."""
    return bool(CLOCK.fullmatch(text) or _SPAN.fullmatch(text))


def _of_clock(clock: re.Match[str], clock_format: str) -> float:
    sign, first, second, third, fraction, half = clock.groups("")
    lead = int(first) % 12 + 12 * (half in "Pp") if half else int(first)
    total: float = lead * 60 + int(second or 0)
    if third or half or not (fraction or clock_format == "m:ss"):
        total = total * 60 + int(third or 0)
    total += float(f"0.{fraction[1:]}")
    return -total if sign == "-" else total
