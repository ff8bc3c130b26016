"""The checks. Each is a plain function that returns a verdict."""

from ml4_assets.evaluation.checks.blindness import label_blindness
from ml4_assets.evaluation.checks.holdout import beats_baseline, independent_rows, plausible_score
from ml4_assets.evaluation.checks.leak import target_leak
from ml4_assets.evaluation.checks.locus import locus_legality
from ml4_assets.evaluation.checks.maturity import label_maturity
from ml4_assets.evaluation.checks.quality import no_degradation, prune_cost
from ml4_assets.evaluation.checks.replay import replay
from ml4_assets.evaluation.checks.schema import schema_contract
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
