"""Give a role to every column that the user left undeclared."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar, get_args

import numpy as np
import pandas as pd

from ml4_assets.columns import Levels
from ml4_assets.columns.durations import CLOCK_FORMATS
from ml4_assets.columns.frames import named
from ml4_assets.columns.labels import find_classes, read_labels
from ml4_assets.columns.values import Raw, to_levels, to_numbers
from ml4_assets.config import Ml4Config
from ml4_assets.config.data import DataConfig, ProblemType
from ml4_assets.config.training import Deviance
from ml4_assets.errors import InputError, TooFewRowsError, near_matches, quoted
from ml4_assets.planning.roles.domains import account_role, domain_role
from ml4_assets.planning.roles.integers import integer_role, is_code, numeric_problem
from ml4_assets.planning.roles.shapes import (
    clock_format,
    holds_objects,
    holds_quantities,
    time_zone,
    vector_roles,
)
from ml4_assets.planning.roles.text import category_role, text_roles
from ml4_assets.sources import spelling

_SAMPLE_ROWS = 50_000
_Spelling = TypeVar("_Spelling")


def resolve(frame: pd.DataFrame, cfg: Ml4Config, only: set[str] | None = None) -> Ml4Config:
    """Declare the problem type, and the role and format of every column or of ``only`` some."""
    frame, name = named(frame), cfg.target
    cfg = with_roles(frame, cfg, only)
    data, target = cfg.data, frame[name].array
    data.problem_type = data.problem_type or _problem_type(cfg, target)
    if data.problem_type == "regression":
        _is_number(name, target, data)
    if exposure := data.exposure_column:
        if data.problem_type != "regression":
            raise InputError(
                "data.exposure_column is for counts and amounts. Remove data.problem_type."
            )
        if not _is_number(exposure, frame[exposure].array, data):
            raise InputError(
                f"The exposure column {exposure!r} must hold numbers, such as years. Correct it."
            )
    elif data.positive_class is None and _order(target):
        held = read_labels(target.remove_unused_categories().categories)
        data.positive_class = held[-1] if len(held) == 2 else None
    return cfg


def with_roles(frame: pd.DataFrame, cfg: Ml4Config, only: set[str] | None = None) -> Ml4Config:
    """Return a copy of ``cfg`` with roles and formats, which come from names and values alone."""
    _require_named_columns(frame, cfg)
    if frame.empty:
        raise TooFewRowsError("The table has no rows. Give it a table with labelled rows.")
    data = cfg.data.model_copy(deep=True)  # gains each role, format and decimal mark that is found
    declared, orders = cfg.data.declared_columns(), dict(cfg.encoding.ordinal_orders)
    time_columns = {cfg.split.time_column, cfg.temporal.event_time_column}
    keys = cfg.related.links.keys() - declared - _categorical_by_use(cfg)
    left_out = (cfg.structural_columns() | set(cfg.data.drop_columns) | keys) - time_columns
    # Whatever else a column is declared to be, account numbers in it must get hashed.
    unhashed = {*data.string_columns(), *_categorical_by_use(cfg)} - data.account_columns()
    for name in sorted({name for name in frame if only is None or name in only} - left_out):
        raw = frame[name].array
        if name not in declared:
            for role in _infer(name, raw, data, cfg, is_time=name in time_columns):
                getattr(data, role).append(name)
        elif name in data.date_columns:
            _is_date(name, raw, data, expected=True)
        elif name in data.num_features:
            _is_number(name, raw, data)
        if name in data.cat_features and len(order := _order(raw)) > 2:
            orders.setdefault(name, order)
        if name in data.date_columns:
            _note_zone(name, raw, data)
        if name in unhashed and (found := account_role(name, to_levels(_sample(raw)))):
            getattr(data, found).append(name)
    return cfg.updated(data=data.model_dump(), encoding={"ordinal_orders": orders})


def _require_named_columns(frame: pd.DataFrame, cfg: Ml4Config) -> None:
    """Refuse a name that matches no column: a misspelt drop would let a leak through."""
    split, data = cfg.split, cfg.data
    keys = [data.target_column, split.time_column, split.group_column]
    keys += [data.weight_column, data.exposure_column]
    if repeated := {name for name in keys if name and keys.count(name) > 1}:
        raise InputError(
            f"{quoted(repeated)} can be only one of target, time, group, weight and exposure. "
            "Choose one."
        )
    if missing := cfg.missing_columns(list(frame)):
        raise InputError.missing_columns(missing, frame.columns)
    # These may outlive their column, so only one that looks like a slip for another is refused.
    settings: dict[str, Collection[str]] = {
        "data.date_formats": data.date_formats,
        "data.decimal_marks": data.decimal_marks,
        "data.time_zones": data.time_zones,
        "checks.allow_leaks": cfg.checks.allow_leaks,
    }
    for key, names in settings.items():
        strays = [name for name in names if name not in frame]
        if guess := near_matches(strays, (name for name in frame if name not in names)):
            raise InputError(f"{key} names {quoted(strays)}, which the table lacks. {guess}")


def _infer(name: str, raw: Raw, data: DataConfig, cfg: Ml4Config, is_time: bool) -> list[str]:
    """Return the lists of ``DataConfig`` that an undeclared column belongs in."""
    if name in _categorical_by_use(cfg):
        return ["cat_features"]
    if pd.api.types.is_bool_dtype(raw) or pd.isna(raw).all():
        return ["cat_features"]
    if not is_time and (roles := vector_roles(name, _sample(raw))):
        return roles
    if _is_date(name, raw, data, expected=is_time):
        return ["date_columns"]
    if is_time and not _is_number(name, raw, data):
        raise InputError(
            f"The time column {name!r} holds neither dates nor numbers. "
            "Give its format in data.date_formats, or name another column."
        )
    if is_time or name in {*cfg.constraints.monotone, *cfg.temporal.lag_features}:
        _is_number(name, raw, data)
        return ["num_features"]
    if _order(raw):
        return ["cat_features"]
    sample = _sample(raw)
    categorical = isinstance(raw.dtype, pd.CategoricalDtype) and not clock_format(raw)
    numeric = not categorical and _is_number(name, raw, data)
    if numeric:
        numbers = to_numbers(sample, data.decimal_marks.get(name, "."))
        numbers = numbers[~np.isnan(numbers)]
        if np.any(numbers % 1) or data.decimal_marks.get(name) in CLOCK_FORMATS:
            return ["num_features"]
    levels = to_levels(sample)
    if domain := domain_role(name, levels):
        roles = [domain]
    elif numeric:
        roles = [integer_role(name, numbers)]
    elif holds_objects(levels.values):
        roles = [*category_role(levels), "json_domain"]
    elif holds_quantities(levels.values) and not is_code(name):
        roles = [*category_role(levels), "quantity_domain"]
    else:
        roles = ["drop_columns"] if _is_identifier(levels) else text_roles(levels)
    if roles != ["num_features"]:
        data.decimal_marks.pop(name, None)
    return roles


def _categorical_by_use(cfg: Ml4Config) -> set[str]:
    """Return the columns that a setting treats as categories, whatever their values."""
    return {*cfg.temporal.entity_columns, *cfg.encoding.ordinal_orders, *cfg.encoding.overrides}


def _order(raw: Raw) -> list[str]:
    """Return the levels of an ordered categorical, lowest first."""
    ordered = getattr(raw.dtype, "ordered", False)
    return list(to_levels(raw.dtype.categories).values) if ordered else []


def _sample(raw: Raw) -> Raw:
    return raw[:: len(raw) // _SAMPLE_ROWS + 1]


def _spelled(find: Callable[[str, Raw], _Spelling | None], name: str, raw: Raw) -> _Spelling | None:
    """A sample can rule a kind out, but only the whole column can settle its spelling."""
    with suppress(InputError):
        if len(raw) > _SAMPLE_ROWS and find(name, _sample(raw)) is None:
            return None
    return find(name, raw)


def _is_date(name: str, raw: Raw, data: DataConfig, expected: bool) -> bool:
    """Say whether the column holds dates, noting their format if they are not typed.

    Only where dates are ``expected`` is a number such as 20240131 taken for one.
    """
    typed = pd.api.types.is_datetime64_any_dtype(raw) or isinstance(raw.dtype, pd.PeriodDtype)
    if typed or name in data.date_formats:
        return True
    possible = raw.dtype.kind != "m" and (expected or not pd.api.types.is_numeric_dtype(raw))
    if possible and (found := _spelled(spelling.date_format, name, raw)):
        data.date_formats[name] = found
    return name in data.date_formats


def _note_zone(name: str, raw: Raw, data: DataConfig) -> None:
    found, unstated = time_zone(raw, data.date_formats.get(name))
    if found:
        data.time_zones.setdefault(name, found)
    if unstated and name in data.time_zones.keys() - data.local_time_columns:
        data.local_time_columns.append(name)


def _is_number(name: str, raw: Raw, data: DataConfig) -> bool:
    """Say whether the column holds numbers, noting how they are written if not as numbers."""
    if pd.api.types.is_numeric_dtype(raw) or name in data.decimal_marks:
        return True
    if clock := clock_format(raw):
        data.decimal_marks[name] = clock
    elif mark := _spelled(spelling.decimal_mark, name, raw):
        data.decimal_marks[name] = mark
    return name in data.decimal_marks


def _is_identifier(column: Levels) -> bool:
    """Say whether every row has a code of its own: one word, with a digit in it."""
    rows = int(column.counts().sum())
    if rows < 50 or column.n_levels() < 0.98 * rows:
        return False
    codes = [
        not any(c in " |,;" for c in value) and any(c.isdigit() for c in value)
        for value in column.values[:200]
    ]
    return bool(np.mean(codes) > 0.9)


def _problem_type(cfg: Ml4Config, raw: Raw) -> ProblemType:
    data = cfg.data
    if data.exposure_column or cfg.training.eval_metric in get_args(Deviance):
        return "regression"
    if all(len(find_classes(read_labels(rows))) <= 2 for rows in (_sample(raw), raw)):
        return "binary"
    if isinstance(raw.dtype, pd.CategoricalDtype) or not _is_number(cfg.target, raw, data):
        return "multiclass"
    return numeric_problem(cfg.target, to_numbers(raw, data.decimal_marks.get(cfg.target, ".")))
