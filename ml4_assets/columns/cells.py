"""Parse one cell as a level, a number or a time. `values` applies these to whole arrays."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns.durations import CLOCK_FORMATS, duration
from ml4_assets.columns.zones import ABBREVIATIONS

NAT = int(np.iinfo(np.int64).min)
"""What ``moment`` returns for no time: NaT, seen as an integer."""
NULLS = frozenset({"", "null", "nan", "n/a", "#n/a", "<na>", "\\n"})
"""Missing in a column of any kind, in lower case. Not "NA", which is also Namibia."""
CURRENCIES = "$€£¥₹₩₽₺₪฿₫₴₦"
COUNTED_TIMES = {
    "excel": (86_400e6, -25_569),
    "unix": (1e6, 0),
    "unix_ms": (1e3, 0),
}
"""Date formats that count from an origin: microseconds per unit, and the origin in units."""

_FLOATS = (float, np.floating)
_NO_LEVEL = NULLS | {"none"}
_RESPELLED = _NO_LEVEL | {"true", "false"}
_PLACEHOLDER = re.compile(
    rf"[-–—?*._#/\s]*|[{CURRENCIES}]\s*-+|\(?(?:n[./]?[ad]\.?|nat|nil|missing|unknown|"
    r"not (?:available|applicable)|[+-]?(?:inf(?:inity)?|∞))\)?|#[a-z/0]+[!?]|0000-00-00[ 0:]*",
    re.IGNORECASE,
)
# A whole number as floats are written: 12.0, or R's 1e+05.
_WHOLE = re.compile(r"(-?\d+)\.0+|\d(?:\.\d+)?[eE]\+0\d")
_TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_TYPOGRAPHY = str.maketrans("−–－＋．，％’\u00a0\u202f\u2009", "---+.,%'   ")
_MONEY = rf"(?:(?:US|[ACR])?[{CURRENCIES}]|USD|EUR|GBP|CHF)"
# By decimal mark. A negative number may be -5, $-5, 5- or, in accounts, (5).
_NUMBERS = {
    mark: re.compile(
        rf"(?P<before>[-+(]?) ?(?:{_MONEY} *(?P<inside>[-(]?))?"
        # Groups of three, or the Indian 12,34,567.
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+"
        rf"|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
        rf"(?:{re.escape(mark)}(?P<fraction>\d*))?(?:[eE](?P<power>[-+]?\d{{1,4}}))?"
        rf" ?(?:%|{_MONEY})?(?P<after>[-)]?)"
    )
    for mark, group in ((".", ","), (",", r"\."))
}
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_UNGROUP = str.maketrans("", "", ",. '")

_EPOCH = datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_GROUPED_CODE = re.compile(r"[1-9]\d{0,2}([,.' \u202f])\d{3}(?:\1\d{3})*")
_ISO = re.compile(r"\d{4}(?:-\d\d-\d\d|\d{4})(?:[T ]|$)")
# A quarter or a week, as pandas writes them.
_PERIOD = re.compile(r"(\d{4})[- ]?Q([1-4])|(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d")
_ZONE_NAME = re.compile(rf" ({'|'.join(ABBREVIATIONS)})$|(?<=\d|Z)\[[\w/+-]+\]$")
# A time of day at the end of a cell, with or without seconds, AM or PM, and a zone.
_CLOCK = re.compile(
    r"(?:T|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)?\s?(?:([AP])\.?M\.?)?"
    r" ?(?:(?:Z|UTC|GMT)?([-+]\d\d(?::?\d\d)?)|Z|UTC|GMT)?$",
    re.IGNORECASE,
)


def text_of(cell: Any) -> str | None:
    """Write any value as text, with nothing rounded. Return ``None`` for a missing one."""
    if isinstance(cell, str):
        return str.__str__(cell)
    if type(cell) is int:
        return str(cell)
    if cell is None:
        return None
    if isinstance(cell, _FLOATS):
        cell = float(cell)
        if math.isnan(cell):
            return None
        return str(int(cell)) if cell.is_integer() else repr(cell)
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, Mapping):
        return json.dumps(cell, default=text_of, ensure_ascii=False)
    if pd.api.types.is_list_like(cell):
        items = cell.tolist() if isinstance(cell, np.ndarray) and cell.dtype.kind in "iuf" else cell
        tokens = [text_of(item) or "" for item in items]
        return "|".join(sorted(tokens) if isinstance(cell, set | frozenset) else tokens)
    if pd.isna(cell):
        return None
    if isinstance(cell, Decimal):
        whole = cell.is_finite() and cell == int(cell)
        return str(int(cell)) if whole else text_of(float(cell))
    if isinstance(cell, date | np.datetime64):
        return str(_EPOCH + moment(cell) * _MICROSECOND).removesuffix(" 00:00:00")
    if isinstance(cell, timedelta | np.timedelta64):
        return text_of(pd.Timedelta(cell) / pd.Timedelta(seconds=1))
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def level(cell: Any) -> str | None:
    """Read a cell as a trimmed string, so that ``1``, ``1.0`` and ``" 1"`` are one level."""
    text = (cell if type(cell) is str else text_of(cell) or "").strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u00a0", " ")
    if len(text) <= 5:
        lowered = text.lower()
        if lowered in _NO_LEVEL:
            return None
        if lowered in ("true", "false"):
            return lowered
    if ("." in text or "+" in text) and (whole := _WHOLE.fullmatch(text)):
        return whole[1] or text_of(float(text))
    return text


def are_levels(cells: list[Any]) -> bool:
    """Tell, in a few passes and with no call for each, that `level` would leave all as they are."""
    return (
        set(map(type, cells)) == {str}
        and all(map(str.isascii, cells))
        and list(map(str.strip, cells)) == cells
        and _RESPELLED.isdisjoint(cell.lower() for cell in cells if len(cell) <= 5)
        and not any(map(_WHOLE.fullmatch, cells))
    )


def ungrouped(code: str) -> str:
    """Undo the thousands separators that a spreadsheet puts into a code such as 98136."""
    return re.sub(r"\D", "", code) if _GROUPED_CODE.fullmatch(code) else code


def is_placeholder(cell: Any) -> bool:
    """Tell whether a cell, standing among numbers or dates, says that there is none."""
    text = level(cell)
    return text is None or bool(_PLACEHOLDER.fullmatch(text))


def number(cell: Any, decimal_mark: str = ".") -> float:
    """Read a cell as a number, else NaN. Signs of currency and percent are passed over.

    With a clock format for the mark, a time of day or a duration is read as seconds.
    """
    if isinstance(cell, float):
        return cell
    if decimal_mark in CLOCK_FORMATS:
        seconds = duration(level(cell) or "", decimal_mark)
        return number(cell) if seconds is None else seconds
    if not isinstance(cell, str):
        if isinstance(cell, int) and cell.bit_length() < 1000:
            return float(cell)
        return math.nan if cell is None else number(text_of(cell) or "")
    text = cell.strip() if cell.isascii() else cell.strip().translate(_TYPOGRAPHY)
    if text.isdecimal():
        return float(text)
    found = _NUMBERS[decimal_mark].fullmatch(text)
    if not found:
        return _TRUTHS.get(text.lower(), math.nan)
    before, inside, whole, fraction, power, after = found.groups("")
    sign = _SIGNS.get(before + inside + after)
    if sign is None or not (whole or fraction):
        return math.nan
    digits = whole if whole.isdigit() else whole.translate(_UNGROUP)
    return float(f"{sign}{digits}.{fraction}e{power or 0}")


def moment(cell: Any, date_format: str | None = None) -> int:
    """Read a cell as microseconds since 1970, in UTC if it has a zone, else ``NAT``."""
    if isinstance(cell, np.datetime64):
        return int(cell.astype("datetime64[us]").view(np.int64))
    found = written_time(cell, date_format)
    if found is None:
        return NAT
    return int((found - (_EPOCH_UTC if found.tzinfo else _EPOCH)) // _MICROSECOND)


def utc_offset(cell: Any, date_format: str | None = None) -> float:
    """Return the minutes by which a cell's clock is ahead of UTC, or NaN if it does not say."""
    found = written_time(cell, date_format)
    offset = found.utcoffset() if found else None
    return math.nan if offset is None else offset.total_seconds() / 60


def written_time(cell: Any, date_format: str | None) -> datetime | None:
    """Read a cell as a time, with its zone if it has one. A period is its first moment."""
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    if isinstance(cell, pd.Timestamp):
        cell = cell.to_pydatetime(warn=False)
    if isinstance(cell, date) and cell is not pd.NaT:
        return cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    if date_format in COUNTED_TIMES and not math.isnan(count := number(cell)):
        unit, origin = COUNTED_TIMES[date_format]
        since, epoch = (count + origin) * unit, _EPOCH if date_format == "excel" else _EPOCH_UTC
        # A spreadsheet's fraction of a day is good to a millisecond. The bounds keep to the
        # years that `datetime` has.
        return epoch + int(round(since, -3)) * _MICROSECOND if -6e16 < since < 2.5e17 else None
    return _parse_time(level(cell) or "", date_format)


def _parse_time(text: str, date_format: str | None) -> datetime | None:
    """Read ``date_format`` or ISO 8601, with or without a time of day after the date."""
    if text.endswith(("T", "]")) and (named := _ZONE_NAME.search(text)):
        text = text[: named.start()] + ABBREVIATIONS.get(named[1], "")
    if date_format and date_format != "%Y-%m-%d":
        clock = _CLOCK.search(text)
        if clock and (day := _strptime(text[: clock.start()], _date_part(date_format))):
            return _at(day, clock)
        if whole := _strptime(text, date_format) or _strptime(text, _date_part(date_format)):
            return whole
    if _ISO.match(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if period := _PERIOD.fullmatch(text):
        year, quarter, first_day = period.groups()
        return _strptime(first_day or f"{year}-{3 * int(quarter) - 2}-1", "%Y-%m-%d")
    clock = _CLOCK.search(text)
    day = _strptime(text[: clock.start()] if clock else text, "%Y-%m-%d")
    return _at(day, clock) if day and clock else day


@lru_cache
def _date_part(date_format: str) -> str:
    return re.sub(r"[T, ]+%[HI](?:[^%]|%[MSfpzZ])*$", "", date_format)


@lru_cache(maxsize=1 << 14)
def _strptime(text: str, date_format: str) -> datetime | None:
    try:
        return datetime.strptime(text, date_format)
    except (ValueError, re.error):
        return None


def _at(day: datetime, clock: re.Match[str]) -> datetime | None:
    hours, minutes, seconds, fraction, half, offset = clock.groups("")
    hour = int(hours)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in "Pp" else 0)
    try:
        spelled = f"{hour:02}:{minutes}:{seconds or '00'}{fraction}{offset}"
        return datetime.combine(day, time.fromisoformat(spelled))
    except ValueError:
        return None
