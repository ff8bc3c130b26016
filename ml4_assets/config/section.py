"""What all config sections share."""

import re
from collections.abc import Iterator
from datetime import timedelta
from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, ValidationError

from ml4_assets.errors import InputError

_UNITS = {
    "w": timedelta(weeks=1),
    "d": timedelta(days=1),
    "h": timedelta(hours=1),
    "min": timedelta(minutes=1),
    "s": timedelta(seconds=1),
}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(w|d|h|min|s)(?:eek|ay|our|ute|econd)?s?", re.IGNORECASE)


class Section(BaseModel):
    # Each field's docstring is its description in the JSON schema and docs/reference.md.
    model_config = ConfigDict(
        extra="forbid",
        validate_assignment=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,  # it may be a URL with a password
    )

    def __setattr__(self, name: str, value: object) -> None:
        before = dict(vars(self))
        try:
            super().__setattr__(name, value)
        except ValidationError as error:
            vars(self).update(before)  # a rule about several keys is judged after the change
            raise self.refusal(error) from None

    @classmethod
    def refusal(cls, error: ValidationError) -> InputError:
        """Say what is wrong in the config's own terms, without the values, which may be secret."""
        faults = []
        for fault in error.errors():
            path, cause = ".".join(map(str, fault["loc"])), fault["msg"]
            if fault["type"] in ("extra_forbidden", "no_such_attribute"):
                cause = f"no such setting{_guess(path, list(_paths(cls)))}"
            faults.append(f"{path or 'top level'}: {cause.removeprefix('Value error, ')}")
        return InputError(f"Correct the config. {'; '.join(faults)}.")


def _paths(section: type[Section]) -> Iterator[str]:
    for name, field in section.model_fields.items():
        yield name
        if isinstance(field.default, Section):
            yield from (f"{name}.{key}" for key in _paths(type(field.default)))


def _guess(path: str, known: list[str]) -> str:
    """Offer a key of that name in another section, else one that is spelled nearly so."""
    key = path.rpartition(".")[2]
    stem = path.removesuffix(key)
    beside = [name.removeprefix(stem) for name in known if name.startswith(stem)]
    found = [name for name in known if name.endswith(f".{key}")]
    found += [stem + name for name in get_close_matches(key, beside, 1)]
    return f" (did you mean {found[0]}?)" if found else ""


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
