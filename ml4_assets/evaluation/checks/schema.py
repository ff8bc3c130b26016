"""Checks on raw rows: they have the declared columns and kinds, and their labels have arrived."""

from datetime import datetime

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns, Floats
from ml4_assets.columns.frames import named
from ml4_assets.columns.values import Raw, distinct, unreadable
from ml4_assets.config import Ml4Config
from ml4_assets.errors import near_matches, quoted
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.families.clean import cleaner, table_cleaner
from ml4_assets.planning.labelled import latest_rows, mature_until, row_times

_EXACT = 2**53
_PERIODS = 20
_MIN_ROWS = 400


def schema_contract(raw: pd.DataFrame, cfg: Ml4Config) -> Verdict:
    """An empty column, integers turned to floats, and labels that have not come yet all pass."""
    raw, clean = named(raw), table_cleaner(cfg)
    if gone := [name for name in clean.input_names() if name not in raw and name != cfg.target]:
        remedy = near_matches(gone, set(raw) - cfg.named_columns())
        remedy = remedy or "Restore it, or remove it from the config."
        message = f"The column {quoted(gone)} is gone. {remedy}"
        return Verdict("schema_contract", False, message, tuple(gone))

    typed = [name for name in (*clean.numbers, *clean.dates) if name in raw]
    cells = Columns({name: raw[name].array for name in typed}, len(raw))
    findings, changed = {}, []
    numbers = Columns(cleaner(cfg, typed).transform(cells), len(raw))
    for name, values in numbers.items():
        if len(rows := unreadable(cells[name], values)):
            share = len(rows) / (len(rows) + pd.notna(values).sum())
            changed += [name] if share > cfg.checks.max_unreadable_share else []
            kind = "dates" if name in clean.dates else "numbers"
            where = quoted((rows[:6] + 1).tolist(), most=5).replace("1 more", "others")
            findings[name] = f"{len(rows):,} cells of {name!r} are not {kind} (data rows {where})"
    if changed:
        message = (
            f"{'; '.join(findings[name] for name in changed)}. Mend them, or correct the column's "
            "role, data.date_formats or data.decimal_marks."
        )
        return Verdict("schema_contract", False, message, tuple(changed))
    notes = {name: f"{finding}. They count as missing." for name, finding in findings.items()}
    for name in set(typed) & set(clean.numbers):
        if caution := _caution(name, cells[name], numbers[name]):
            notes[name] = f"{notes.get(name, '')} {caution}".strip()
    if notes:
        message = " ".join(notes[name] for name in sorted(notes))
        return Verdict("schema_contract", True, message, tuple(sorted(notes)), warning=True)
    if cfg.target not in raw:
        message = f"There is no column {cfg.target!r}, so no row has a label. The others are there."
        return Verdict("schema_contract", True, message)
    return Verdict("schema_contract", True, "Every declared column is there, and of its kind.")


def _caution(name: str, raw: Raw, numbers: Floats) -> str | None:
    """Say what a numeric column loses in float64: infinities, or the last digits of integers."""
    codes, cells = distinct(raw.take(np.flatnonzero(~(np.abs(numbers) < _EXACT))))
    texts = [str(cell).strip().lstrip("+-").lower() for cell in cells]
    if count := np.isin(texts, ["inf", "infinity"])[codes].sum():
        return (
            f"{name!r} is infinite in {count:,} cells, which count as missing. Look for a division "
            "by zero where it is computed."
        )
    if any(text.isdecimal() and len(text) < 40 and int(text) > _EXACT for text in texts):
        return (
            f"{name!r} holds integers past 2^53, which are rounded. If they are identifiers, list "
            "it in data.cat_features or data.drop_columns."
        )
    return None


def label_maturity(
    frame: pd.DataFrame, data: Dataset, cfg: Ml4Config, as_of: datetime | None
) -> Verdict:
    """Compare the newest twentieth of the rows that count as mature with each earlier one."""
    if cfg.question.is_asked:
        return Verdict("label_maturity", True, "A question labels only the spans that have ended.")
    times = row_times(frame, cfg)
    if times is None or data.origin is None or len(data) < _MIN_ROWS:
        return Verdict.not_run("label_maturity", "Without times or enough rows there is no trend.")
    rows = (
        latest_rows(frame[cfg.data.id_column].array)
        if cfg.data.id_column
        else np.arange(len(frame))
    )
    rows = rows[times[rows] <= mature_until(cfg, as_of)]
    series = {"share with a label": (times[rows], np.isin(rows, data.origin).astype(np.float64))}
    if data.y.n_classes:
        slots = data.y.slots()
        for label, slot in zip(data.classes[-len(slots) :], slots, strict=True):
            series[f"rate of {label!r}"] = times[data.origin], slot
    for what, (when, values) in series.items():
        if jump := _jump(when, values):
            message = (
                f"Among the newest rows the {what} is {jump[1]:.0%}, against {jump[0]:.0%} before. "
                "If labels arrive late, set split.label_delay to how long they take."
            )
            return Verdict("label_maturity", False, message, (cfg.target,))
    return Verdict("label_maturity", True, "The newest rows are labelled like the earlier ones.")


def _jump(times: Floats, flags: Floats) -> tuple[float, float] | None:
    """Return the usual and the newest rate, if the newest is far outside the usual swings."""
    periods = np.array_split(flags[np.argsort(times, kind="stable")], _PERIODS)
    rates = np.array([period.mean() for period in periods])
    usual = float(np.median(rates[:-1]))
    swing = 1.5 * np.median(np.abs(rates[:-1] - usual))
    chance = np.sqrt(max(usual * (1 - usual), 0.02) / len(periods[-1]))
    return (usual, rates[-1]) if abs(rates[-1] - usual) > max(5 * swing, 5 * chance, 0.1) else None
