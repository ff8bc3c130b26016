"""Traces a partition's `schema_contract` finding to the files that the user must mend."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ml4_assets.config import Ml4Config
from ml4_assets.errors import quoted
from ml4_assets.evaluation.checks import schema_contract
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.source.copies import Copy


def naming_files(
    schema: Verdict, copies: Sequence[Copy], partition: str, cfg: Ml4Config
) -> Verdict:
    """Reword a verdict by judging each file alone, so that its row numbers are the file's own."""
    if not schema.columns:
        return schema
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
