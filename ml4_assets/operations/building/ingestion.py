"""Makes the frames, and checks what only files show: which is faulty, and whether they repeat."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import TooFewRowsError, quoted
from ml4_assets.evaluation.checks import schema_contract, target_leak
from ml4_assets.evaluation.related import table_contract
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.building.products import Product
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.experiment import RAW, Experiment
from ml4_assets.operations.source.copies import Copy
from ml4_assets.operations.source.row_ids import row_hashes
from ml4_assets.operations.source.tables import copied_tables
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.planning.labelled import labelled
from ml4_assets.steps.related.database import Database
from ml4_assets.store.artifact import Artifact, find_manifest
from ml4_assets.store.asset_file import WHOLE, AssetFile

NO_ROWS = "The window has no rows."
_OVERLAP = "snapshot_overlap"


def table_frame(experiment: Experiment, name: str) -> Product:
    copies = Database(copied_tables(experiment))
    return Product(copies.frame(name), verdicts=(table_contract(name, copies, experiment.cfg),))


def raw_frame(state: StoreState, partition: str) -> Product:
    experiment, cfg = state.experiment, state.experiment.cfg
    if experiment.excludes(partition):
        return Product.skipping("The window is excluded, or before the first partition.")
    if not len(rows := state.source.rows(partition)):
        raise TooFewRowsError(f"{cfg.source} has no rows." if partition == WHOLE else NO_ROWS)
    schema, sizes = schema_contract(rows, cfg), state.source.sizes(partition)
    if schema.columns and (partition != WHOLE or cfg.data.id_column):  # files were read apart
        schema = _naming_files(schema, state.source.holding(partition), partition, cfg)
    if not schema.failed:
        schema = _lost_labels(schema, rows, sizes, experiment.file(RAW, partition), cfg)
    if schema.failed:
        return Product(rows, verdicts=(schema,))
    facts = {"target": cfg.target, "labelled_files": _labelled_files(rows, sizes, cfg)}
    return Product(rows, verdicts=(schema, snapshot_overlap(rows, sizes, cfg)), facts=facts)


def cleaned_frame(raw: Artifact, cfg: Ml4Config) -> Product:
    if raw.manifest.skipped:
        return Product.skipping(raw.manifest.skipped)
    rows, facts = clean_frame(raw.rows, cfg), {}
    verdict = Verdict.not_run("target_leak", "There are too few labelled rows to tell.")
    with suppress(TooFewRowsError):
        verdict = target_leak(labelled(rows, cfg), cfg)
    if cfg.is_dated and (times := rows[cfg.split.time_column]).notna().any():
        facts["last_time"] = times.max().isoformat()
    return Product(rows, verdicts=(verdict,), facts=facts)


def snapshot_overlap(raw: pd.DataFrame, sizes: Mapping[str, int], cfg: Ml4Config) -> Verdict:
    """Compare each file's rows with those before it. ``sizes`` says how many it gave."""
    if cfg.data.id_column:
        return Verdict(_OVERLAP, True, "A row that comes again replaces the earlier one.")
    if len(sizes) < 2:
        return Verdict(_OVERLAP, True, "The rows come from one file.")
    hashes = row_hashes(clean_frame(raw, cfg), cfg)
    codes, distinct = pd.factorize(hashes)
    earlier, start = np.zeros(len(distinct), dtype=int), 0
    for name, size in sizes.items():
        own = np.bincount(codes[start : start + size], minlength=len(distinct))
        if start and size:
            shared = int(np.sum((own == 1) & (earlier == 1)))
            # Good and Turing: the rows seen twice on one side bound those that are seen once on
            # each by chance. So a table of a few coarse columns passes.
            pairs = np.sum(earlier == 2) * size / start, np.sum(own == 2) * start / size
            chance = 2 * float(min(pairs))
            noise, allowed = 4 * math.sqrt(chance + 1), cfg.source.max_overlap * min(start, size)
            if shared - chance > max(noise, allowed):
                repeated = int(own[earlier > 0].sum())
                message = (
                    f"{repeated:,} of {size:,} rows from {name!r} are in earlier files too, as if "
                    "the files were snapshots of one table. Set data.id_column, so that a later "
                    "row replaces the earlier one. If they are other rows, set "
                    "source.max_overlap to 1."
                )
                return Verdict(_OVERLAP, False, message)
        earlier, start = earlier + own, start + size
    return Verdict(_OVERLAP, True, "No file repeats the rows of the others.")


def _naming_files(schema: Verdict, copies: list[Copy], partition: str, cfg: Ml4Config) -> Verdict:
    """Reword a verdict by judging each file alone, so that its row numbers are the file's own."""
    alone = [(copy, schema_contract(copy.rows(partition), cfg)) for copy in copies]
    faulty = [(copy, found) for copy, found in alone if set(found.columns) & set(schema.columns)]
    if not faulty:
        return schema
    # Lead with a file that fails on its own, and with the latest, whose rows nothing has replaced.
    *others, (copy, found) = sorted(faulty, key=lambda pair: not pair[1].passed)
    counting = ", counting only its rows in this partition" if len(copy.counts) > 1 else ""
    message = f"In {Path(copy.source).name!r}{counting}: {found.message}"
    if others:
        message += f" See also {quoted((Path(other.source).name for other, _ in others), most=3)}."
    return replace(schema, message=message)


def _labelled_files(rows: pd.DataFrame, sizes: Mapping[str, int], cfg: Ml4Config) -> list[str]:
    """Name the files that give a partition labels, as far as its rows can be traced to files."""
    if cfg.target not in rows:
        return []
    names, present = [Path(name).name for name in sizes], rows[cfg.target].notna().to_numpy()
    if cfg.data.id_column or sum(sizes.values()) != len(rows):
        return names if present.any() else []
    parts = np.split(present, np.cumsum(list(sizes.values()))[:-1])
    return [name for name, part in zip(names, parts, strict=True) if part.any()]


def _lost_labels(
    schema: Verdict, rows: pd.DataFrame, sizes: Mapping[str, int], file: AssetFile, cfg: Ml4Config
) -> Verdict:
    """Tell labels that have gone, since a partition was last published, from those yet to come."""
    published, target = find_manifest(file.path), cfg.target
    facts = published.facts if published else {}
    if not (before := facts.get("target") == target and facts["labelled_files"]):
        return schema
    names = [Path(name).name for name in sizes]
    if target not in rows:
        message = (
            f"In {quoted(names)}: the column {target!r} is gone, and "
            "these rows had labels. Restore it or, to withdraw the labels, leave it blank."
        )
        return Verdict(schema.name, False, message, (target,))
    lost = sorted(set(before) & set(names) - set(_labelled_files(rows, sizes, cfg)))
    if not lost:
        return schema
    message = (
        f"In {quoted(lost)}: the column {target!r} is now absent or "
        f"blank, so those rows are no longer learned from. {schema.message * schema.warning}"
    )
    return Verdict(schema.name, True, message.strip(), (target, *schema.columns), warning=True)
