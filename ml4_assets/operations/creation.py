"""Turns what `ml4 run` or Dagster was given into a saved experiment.

What a config leaves open, such as column roles, is decided once and kept in the YAML file.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np

from ml4_assets.columns import Times
from ml4_assets.columns.values import to_times
from ml4_assets.config import Ml4Config
from ml4_assets.config.editing import edited
from ml4_assets.config.root import Sections
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment, is_complete, read_config
from ml4_assets.operations.home import checked_name, config_path, find, require, safe_name
from ml4_assets.operations.source.labels import with_labels
from ml4_assets.operations.source.questions import asked, rows_source
from ml4_assets.operations.windows import Windows, now
from ml4_assets.sources.reader import read
from ml4_assets.store.disk import locked, write_text

_EDITABLE = "# Edit freely: `ml4 run {name}` rebuilds what your changes make stale.\n"
_GENERATED = "# Written from your Dagster definitions, with what they leave open. Edit those.\n"
_DECISIVE = {"source", "data", "split", "temporal", "related", "question"}
"""An edit to these sections may contradict what was decided."""


@dataclass(frozen=True)
class Request:
    """What `ml4 run` was given: a source or a saved experiment's name, and flags."""

    data: str
    table: str | None = None
    query: str | None = None
    name: str | None = None
    target: str | None = None
    time: str | None = None
    group: str | None = None
    for_each: str | None = None
    predict: str | None = None
    over: str | None = None
    every: str | None = None
    active_within: str | None = None
    drop: Sequence[str] = ()
    partition: str | None = None
    preset: str | None = None
    time_limit: float | None = None
    as_of: str | None = None
    settings: Sequence[str] = ()
    """Any other setting, as `section.key=YAML`."""

    def laid_over(self, cfg: Ml4Config) -> Ml4Config:
        """Lay the flags that were given over a config."""
        flags: Sections = {
            "data": {
                "target_column": self.target,
                "drop_columns": list(dict.fromkeys([*cfg.data.drop_columns, *self.drop])),
            },
            "split": {"time_column": self.time, "group_column": self.group},
            "question": {
                key: getattr(self, key)
                for key in ("for_each", "predict", "over", "every", "active_within")
            },
            "training": {"time_limit": self.time_limit},
            "operations": {"partition": self.partition, "as_of": self.as_of},
        }
        given = {name: {k: v for k, v in keys.items() if v} for name, keys in flags.items()}
        if self.table or self.query:  # either replaces the other
            given["source"] = {"table": self.table, "query": self.query}
        cfg = (cfg.with_preset(self.preset) if self.preset else cfg).updated(**given)
        for setting in self.settings:
            cfg = cfg.with_setting(setting)
        return cfg


def open_experiment(home: Path, request: Request) -> tuple[Experiment, Sections]:
    """Return the experiment that a request means, and what was just written to its YAML file."""
    if request.target and (request.for_each or request.predict or request.over):
        raise InputError("A question makes its own target. Give either --target or --for-each.")
    if request.target is None and request.for_each is None:
        place = Location().at(request.data)
        if not find(home, request.data) and (place.url_env or Path(request.data).exists()):
            raise InputError(
                "Name the column to predict with --target, or ask a question with --for-each."
            )
        name = require(home, request.data)
        saved = read_config(home, name)
    else:
        name, saved = _starting_point(home, request)
    cfg = request.laid_over(saved)
    has_run = is_complete(saved) and Experiment(home, name, saved).has_run
    # `--as-of` comes with every export, and is no reason to read the whole source again.
    if not has_run or replace(request, as_of=None).laid_over(saved) != saved:
        # Once it has run, a column that turns up later gets no role: earlier partitions lack it.
        columns = saved.named_columns() | cfg.named_columns() if has_run else None
        try:
            cfg = completed(Experiment(home, name, cfg), columns)
        except InputError as error:
            # A remedy may name a setting before there is a YAML file to put it in.
            if key := re.search(r"\b(?:data|source)\.[a-z]+_[a-z]+|source\.sheet", str(error)):
                raise InputError(f"{error} On the command line: --set {key[0]}=...") from error
            raise
    return Experiment(home, name, cfg), _save(config_path(home, name), cfg, saved, _EDITABLE)


def _starting_point(home: Path, request: Request) -> tuple[str, Ml4Config]:
    """Begin from the saved config if there is one, so that the user's edits survive."""
    if request.name:
        checked_name(request.name.replace("-", "_"))
    place = Location().at(request.data)
    path, variable = place.path and _source_path(home, place.path), place.url_env
    stem = variable.lower().removesuffix("_url") if variable else _stem(request.data)
    if (name := find(home, wanted := request.name or request.table or stem)) is None:
        return safe_name(wanted), Ml4Config().updated(source={"path": path, "url_env": variable})
    saved = read_config(home, name)
    same = (saved.source.path, saved.source.url_env) == (path, variable)
    question = saved.question
    predicted = question.predict or saved.data.target_column
    if not same or (question.for_each, predicted) != (
        request.for_each,
        request.predict or request.target,
    ):
        raise InputError(
            f"The experiment {name} predicts {predicted!r} from "
            f"{saved.source}. Choose another --name, or edit {config_path(home, name)}."
        )
    return name, saved


def _stem(data: str) -> str:
    """Return a file's name without its suffixes, or for a glob the folder that it starts in."""
    path = Path(data).expanduser().resolve()
    path = next(
        part for part in (path, *path.parents) if part.exists() or not set("*?[") & set(str(part))
    )
    if path.suffix.lower() in (".gz", ".bz2", ".zst"):
        path = path.with_suffix("")
    return path.name if path.is_dir() else path.stem


def _source_path(home: Path, data: str) -> str:
    """Spell a source so that it follows the home if it lies inside, and stays put otherwise."""
    path = Path(data).expanduser().resolve()
    return str(path.relative_to(home) if path.is_relative_to(home) else path)


def ready(home: Path, name: str, declared: Ml4Config | None = None) -> Experiment:
    """Return an experiment with nothing left open, deciding from its source what still is.

    ``declared`` is a config that is kept in code. It is written to the home, for `ml4` to find.
    """
    bare = Experiment(home, name, Ml4Config())
    last_declared = bare.folder / ".declared.yaml"
    with locked(bare.folder / ".config.lock"):
        is_new = declared is not None and not config_path(home, name).exists()
        cfg = saved = Ml4Config() if is_new else read_config(home, name)
        is_open = is_new or not bare.has_run
        if declared is not None:
            text = "" if is_new or not last_declared.exists() else last_declared.read_text("utf-8")
            edits = declared.changes_from(Ml4Config.from_yaml(text))
            is_open = is_open or bool(edits.keys() & _DECISIVE)
            cfg = declared if is_open else saved.updated(**edits)
        if is_open or not is_complete(cfg):
            cfg = completed(Experiment(home, name, cfg))
        _save(config_path(home, name), cfg, saved, _GENERATED)
        if declared is not None and edits:
            write_text(last_declared, declared.to_yaml())
    return Experiment(home, name, cfg)


def _save(path: Path, cfg: Ml4Config, saved: Ml4Config, header: str) -> Sections:
    """Write a new file whole, and in one that holds ``saved`` only what changes. Return that."""
    changes = cfg.changes_from(saved)
    if not path.exists():
        write_text(path, header.format(name=path.stem) + cfg.to_yaml())
    elif changes:
        before = path.read_text(encoding="utf-8-sig")
        after = edited(before, changes)
        write_text(path.with_name(f"{path.name}.bak"), before)
        write_text(path, after)
    return changes


def completed(experiment: Experiment, columns: set[str] | None = None) -> Ml4Config:
    """Fill in from the source what the config leaves undecided, about ``columns`` or about all."""
    from ml4_assets.planning.roles import resolve  # loading definitions decides nothing

    experiment = replace(experiment, cfg=(cfg := asked(experiment)))
    if not cfg.has_source:
        raise InputError(f"Name the data of {experiment.name} as source.path, url_env or asset.")
    reading = read(rows_source(experiment), cfg)
    frame = with_labels(reading.frame(keep_unreadable=True), experiment)
    cfg = resolve(frame, reading.freeze(cfg), columns)
    if not cfg.input_columns():
        raise InputError("No column is left to learn from. Drop fewer, or add some to the table.")
    if cadence := cfg.operations.partition:
        column = cfg.split.time_column
        if column not in cfg.data.date_columns:
            raise InputError(
                "Partitions need a column of dates. Name it as split.time_column (--time)."
            )
        times = to_times(frame[column].array, cfg.data.date_formats.get(column))
        times = times[times <= np.datetime64(now())]
        if not len(times):
            raise InputError(f"No row's {column!r} is in the past, so no partition has begun.")
        first = Windows(cadence, _beginning(times)).first
        cfg = cfg.updated(operations={"first_partition": cfg.operations.first_partition or first})
    return cfg


def _beginning(times: Times) -> date:
    """Return the first day, past a few rows that lie years before the rest, as on 1900-01-01."""
    days = np.sort(times.astype("datetime64[D]"))
    gaps = np.flatnonzero(np.diff(days[: len(days) // 20 + 2]) > np.timedelta64(2 * 366, "D"))
    first: date = days[gaps[-1] + 1 if len(gaps) else 0].item()
    return first
