"""What all config sections share."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

_UNITS = {
    "w": timedelta(weeks=1),
    "d": timedelta(days=1),
    "h": timedelta(hours=1),
    "min": timedelta(minutes=1),
    "s": timedelta(seconds=1),
}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(w|d|h|min|s)(?:eek|ay|our|ute|econd)?s?", re.IGNORECASE)


class Section(BaseModel):
    # Each field's docstring becomes its line in docs/reference.md.
    model_config = ConfigDict(
        extra="forbid",
        validate_assignment=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,  # it may be a URL with a password
    )


def _read_duration(value: object) -> timedelta:
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    if value in (0, "0"):
        return timedelta(0)
    if found := _DURATION.fullmatch(str(value).strip()):
        return float(found[1]) * _UNITS[found[2].lower()]
    raise ValueError("write a duration with its unit, such as 2w, 30d, 12h, 15min or 30s")


def write_duration(value: timedelta) -> str:
    """Write a duration in the largest unit, up to days, that divides it."""
    for unit in ("d", "h", "min"):
        if not value % _UNITS[unit]:
            return f"{value // _UNITS[unit]}{unit}"
    return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s"


Duration = Annotated[
    timedelta, BeforeValidator(_read_duration), PlainSerializer(write_duration, when_used="json")
]
Share = Annotated[float, Field(ge=0, le=1)]
