"""What the UI shows beside a materialisation."""

import math
import re
from base64 import b64encode
from typing import Any

import dagster as dg
import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.operations.experiment import CHAMPION, Experiment
from ml4_assets.operations.headlines import headlines
from ml4_assets.operations.redaction import redact
from ml4_assets.pipeline.asset import Stage
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import AssetFile

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _CELL_WIDTH, _SHORT_HASH = 12, 30, 80, 19


def describe(file: AssetFile, artifact: Artifact, experiment: Experiment) -> dict[str, Any]:
    """Lead with how good the model is. Numbers among these are plotted across partitions."""
    manifest, rows, cfg = artifact.manifest, artifact.rows, experiment.cfg
    lead = {name: redact(text) for name, text in headlines(experiment, file, artifact).items()}
    if manifest.skipped:
        return lead
    columns = [dg.TableColumn(redact(str(name)), str(dtype)) for name, dtype in rows.dtypes.items()]
    facts = {name: fact for name, fact in manifest.facts.items() if _is_shown(fact)}
    # The page puts columns above all else, and those of a stage's view say little.
    if not (file.asset == CHAMPION or isinstance(experiment.assets[file.asset], Stage)):
        facts["dagster/column_schema"] = dg.TableSchema(columns)
        secret = sorted(cfg.data.account_columns())
        rows = rows.head(_PREVIEW_ROWS // 2).drop(columns=secret, errors="ignore")
    elif "fingerprint" in facts:  # one long word would keep every line of the page from wrapping
        facts["fingerprint"] = facts["fingerprint"][:_SHORT_HASH]
        rows = rows.drop(columns=["fingerprint", "model", "model_id"], errors="ignore")
    return {
        **lead,
        **_pictures(file, artifact, cfg),
        **{name: fact for name, fact in facts.items() if name not in lead},
        "dagster/row_count": manifest.n_rows,
        "dagster/table_name": f"{file.experiment}.{file.asset}",
        "preview": dg.MetadataValue.md(_table(rows.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS])),
    }


def escaped(text: str) -> str:
    """Make text show as it is in Markdown: no links, images, HTML or table cells."""
    return re.sub(r"[\\`*_\[\]<>|~&#!$]", r"\\\g<0>", " ".join(text.split()))


def _is_shown(fact: object) -> bool:
    """A list holds a figure for each column, and is drawn instead."""
    return math.isfinite(fact) if isinstance(fact, float) else not isinstance(fact, list | None)


def _pictures(
    file: AssetFile, artifact: Artifact, cfg: Ml4Config
) -> dict[str, dg.MetadataValue[str]]:
    from ml4_assets.report.pictures import pictures_of  # loading definitions draws nothing

    # The UI shows SVG only as an image.
    return {
        f"picture.{name}": dg.MetadataValue.md(
            f"**{escaped(redact(picture.title))}**\n\n{escaped(redact(picture.note))}\n\n"
            f"![{name}](data:image/svg+xml;base64,{b64encode(picture.svg.encode()).decode()})"
        )
        for name, picture in pictures_of(file, artifact, cfg).items()
    }


def _table(rows: pd.DataFrame) -> str:
    cells = [rows.columns, *rows.itertuples(index=False)]
    lines = [[escaped(redact(_shown(cell))[:_CELL_WIDTH]) for cell in row] for row in cells]
    lines.insert(1, ["---"] * rows.shape[1])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _shown(cell: object) -> str:
    if pd.isna(cell) is True:
        return ""
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell)
