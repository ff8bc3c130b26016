"""Hold raw rows to the columns and kinds that the config declares."""

import pandas as pd

from ml4_assets.columns import Columns
from ml4_assets.columns.frames import named
from ml4_assets.columns.values import unreadable
from ml4_assets.config import Ml4Config
from ml4_assets.errors import near_matches, quoted
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.families.clean import cleaner, table_cleaner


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
    for name, values in Columns(cleaner(cfg, typed).transform(cells), len(raw)).items():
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
    if findings:
        message = f"{'; '.join(findings.values())}. They count as missing."
        return Verdict("schema_contract", True, message, tuple(findings), warning=True)
    return Verdict("schema_contract", True, "Every declared column is there, and of its kind.")
