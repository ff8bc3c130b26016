"""Hold raw rows to the columns and kinds that the config declares."""

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns, Floats
from ml4_assets.columns.frames import named
from ml4_assets.columns.values import Raw, distinct, unreadable
from ml4_assets.config import Ml4Config
from ml4_assets.errors import near_matches, quoted
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.families.clean import cleaner, table_cleaner

_EXACT = 2**53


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
