"""The checks. Each is a plain function that returns a verdict."""

from ml4_assets.evaluation.checks.leak import target_leak
from ml4_assets.evaluation.checks.measured import (
    beats_baseline,
    independent_rows,
    no_degradation,
    plausible_score,
    prune_cost,
)
from ml4_assets.evaluation.checks.recipe import label_blindness, locus_legality
from ml4_assets.evaluation.checks.replay import replay
from ml4_assets.evaluation.checks.schema import label_maturity, schema_contract
from ml4_assets.evaluation.checks.splits import split_duplicates, split_isolation

__all__ = [
    "beats_baseline",
    "independent_rows",
    "label_blindness",
    "label_maturity",
    "locus_legality",
    "no_degradation",
    "plausible_score",
    "prune_cost",
    "replay",
    "schema_contract",
    "split_duplicates",
    "split_isolation",
    "target_leak",
]
