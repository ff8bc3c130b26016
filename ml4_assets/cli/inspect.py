"""`ml4 inspect`."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd
import wcwidth

from ml4_assets.cli.messages import relayed_warnings
from ml4_assets.cli.options import home_option, table_options
from ml4_assets.columns import Levels
from ml4_assets.columns.cells import number, text_of
from ml4_assets.columns.values import to_levels
from ml4_assets.config import Ml4Config
from ml4_assets.operations.experiment import read_config
from ml4_assets.operations.home import require
from ml4_assets.planning.roles import resolve, with_roles
from ml4_assets.sources.blocks import Dialect
from ml4_assets.sources.reader import read
from ml4_assets.sources.typed_table import TypedTable

_HEADINGS = ("column", "read as", "role", "missing", "levels", "values")
_KINDS = {"i": "integer", "u": "integer", "f": "number", "M": "date", "b": "true/false"}
_MOST_FILES = 5
_SAMPLE = 1000


@click.command()
@click.argument("data")
@click.option("--target", metavar="COL", help="The column to predict.")
@click.option("--name", metavar="NAME", help="Read with the settings of this saved experiment.")
@table_options
@home_option
def command(
    data: str,
    target: str | None,
    name: str | None,
    table: str | None,
    query: str | None,
    home: Path,
) -> None:
    """Show how DATA (a file, a folder, a glob or env:VARIABLE) is read, and each column's role."""
    cfg = read_config(home, require(home, name)) if name else Ml4Config()
    if target:
        cfg = cfg.updated(data={"target_column": target})
    reading = read(cfg.source.at(data, table, query), cfg)
    frame = reading.frame()
    click.echo(f"{len(frame):,} rows, {frame.shape[1]:,} columns")
    for dialect in reading.dialects[:_MOST_FILES]:
        click.echo(_describe(dialect))
    if len(reading.dialects) > _MOST_FILES:
        click.echo(f"and {len(reading.dialects) - _MOST_FILES:,} more files")

    with relayed_warnings():
        roles = _roles(frame, reading.freeze(cfg), infer=not name and not frame.empty)
    rows, notes = [list(_HEADINGS)], reading.left_out() + reading.unreadable()
    for column in frame:
        levels = to_levels(frame[column].array)
        rows.append(_row(reading, frame[column], levels, roles.get(column, "")))
        notes += [f"Column {column!r} {note}." for note in _suspicions(frame[column], levels)]
    absent = [column for column in cfg.input_columns() if column not in frame]
    notes += [f"Column {column!r}, which {name} needs, is not there." for column in absent]
    if repeats := int(frame.duplicated().sum()):
        notes.append(f"Rows that repeat an earlier one: {repeats:,}.")

    widths = [max(map(wcwidth.width, cells)) for cells in zip(*rows, strict=True)]
    lines = ["  ".join(map(wcwidth.ljust, row, widths)).rstrip() for row in rows]
    click.echo("\n".join(["", *lines, *(["", *notes] if notes else [])]))


def _describe(dialect: Dialect) -> str:
    facts = {key: vars(dialect)[key] for key in ("encoding", "separator", "sheet", "header_line")}
    known = [f"{key} {value!r}" for key, value in facts.items() if value]
    return f"{_printable(dialect.name)}: {', '.join([dialect.format, *known])}"


def _roles(frame: pd.DataFrame, cfg: Ml4Config, infer: bool) -> dict[str, str]:
    """Name each column's roles as the YAML does."""
    if infer:
        cfg = resolve(frame, cfg) if cfg.data.target_column else with_roles(frame, cfg)
    roles: dict[str, list[str]] = {}
    for role, value in (cfg.data.model_dump() | cfg.split.model_dump()).items():
        names = value if isinstance(value, list) else [value] if role.endswith("_column") else []
        for name in names:
            is_target = role == "target_column"
            roles.setdefault(name, []).append(
                f"target ({cfg.data.problem_type})" if is_target else role
            )
    return {name: ", ".join(listed) for name, listed in roles.items()}


def _row(reading: TypedTable, column: pd.Series, levels: Levels, role: str) -> list[str]:
    kind, spelling = _KINDS.get(column.dtype.kind, "text"), reading.columns[column.name].spelling
    if kind in ("text", "true/false") or not len(levels.values):
        commonest = levels.values[np.argsort(-levels.counts(), kind="stable")[:3]]
        values = ", ".join(_printable(value, 20) for value in commonest)
    else:
        values = f"{text_of(column.min())} to {text_of(column.max())}"
    missing = np.mean(levels.codes < 0) if len(levels) else 0
    return [
        _printable(column.name),
        kind if spelling in (None, ".") else f"{kind} {spelling!r}",
        role,
        f"{missing:.1%}",
        f"{levels.n_levels():,}",
        values,
    ]


def _suspicions(column: pd.Series, levels: Levels) -> Iterator[str]:
    if len(levels) > 1 and levels.n_levels() == 0:
        yield "is empty"
    elif len(levels) > 1 and levels.n_levels() == 1 and levels.codes.min() >= 0:
        yield "has one value throughout"
    elif column.dtype == object and len(levels.values):
        some = levels.values[:: max(1, len(levels.values) // _SAMPLE)]
        words = [v for v in some if np.isnan(number(v)) and np.isnan(number(v, ","))]
        if 0 < 4 * len(words) < len(some):
            yield (
                f"is mostly numbers, but is read as text for cells such as {words[0][:60]!r}. "
                "To count those as missing, list it under data.num_features"
            )


def _printable(text: str, most: int = 40) -> str:
    """Cut text short, and keep line breaks and escape codes from the terminal."""
    shown = text if len(text) <= most else f"{text[: most - 3]}..."
    return shown if shown.isprintable() else repr(shown)[1:-1]
