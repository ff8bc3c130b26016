"""The columns that a mined pair could become, and the guards that refuse some of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.config.stateful import Operator
from ml4_assets.ingest.columns import Floats, Levels, factorize
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.steps.base import Step
from ml4_assets.steps.interactions.arithmetic import Arithmetic
from ml4_assets.steps.interactions.bin import QuantileBin
from ml4_assets.steps.interactions.concat import Concat

Pair = tuple[str, str]


@stored("candidate")
@dataclass(frozen=True)
class Candidate:
    """Arithmetic on two numbers, or without an operator, a joint category."""

    pair: Pair
    left: str
    right: str
    operator: Operator | None = None
    binned: str | None = None
    """The number whose quantile bins are the left operand."""

    @property
    def name(self) -> str:
        joint = f"_{self.operator}_" if self.operator else "$"
        return f"{self.left}{joint}{self.right}"


def candidates(draft: Draft, pair: Pair) -> list[Candidate] | str:
    """Return what the pair may become, or the reason why nothing."""
    left, right = sorted(pair, key=lambda name: draft.kinds[name] is not Kind.NUMBER)
    columns, settings = draft.sample(pair), draft.cfg.stateful_fe
    if draft.kinds[right] is Kind.NUMBER:
        terms = _terms(draft, left, right, columns[left], columns[right])
        return [Candidate(pair, a, b, op) for a, op, b in terms] or "no operator passed its guard"
    if draft.kinds[left] is not Kind.NUMBER:
        found = Candidate(pair, left, right)
        n_levels = _joint_levels(columns[left], columns[right], draft.n_rows)
    elif f"{left}_CL" in draft.kinds:
        found = Candidate(pair, f"{left}_CL", right)
        n_levels = settings.clustering_max_k * columns.levels(right).n_levels()
    else:
        found = Candidate(pair, f"{left}_BIN", right, binned=left)
        n_levels = settings.tgi_bin_fallback_q * columns.levels(right).n_levels()
    budget = min(
        settings.tgi_concat_max_levels, int(draft.n_rows / settings.tgi_concat_min_rows_per_level)
    )
    return [found] if n_levels <= budget else f"{n_levels} levels, over the budget of {budget}"


def _terms(
    draft: Draft, left: str, right: str, a: Floats, b: Floats
) -> Iterator[tuple[str, Operator, str]]:
    settings = draft.cfg.stateful_fe
    spreads = sorted([np.nanstd(a), np.nanstd(b)])
    comparable = spreads[1] <= settings.tgi_scale_ratio_mi_threshold * spreads[0]
    for operator in settings.tgi_operators:
        if operator == "MU" or (comparable and operator != "DI"):
            yield left, operator, right
        elif comparable:
            for top, bottom, values in ((left, right, b), (right, left, a)):
                near_zero = np.abs(values) <= 1e-3 * np.nanmedian(np.abs(values))
                if near_zero.mean() <= settings.tgi_di_zero_fraction_threshold:
                    yield top, operator, bottom
                    break


def _joint_levels(left: Levels, right: Levels, n_rows: int) -> int:
    """Count combinations. Past the sample, assume that new ones keep coming at the same rate."""
    _, sizes = np.unique(factorize(left) * len(right) + factorize(right), return_counts=True)
    return int(len(sizes) + np.count_nonzero(sizes == 1) * (n_rows / len(left) - 1))


def steps_for(draft: Draft, chosen: Iterable[Candidate]) -> list[tuple[Step, str]]:
    """Return the steps that build the candidates, each with its rationale."""
    chosen = sorted(chosen, key=lambda candidate: candidate.name)
    terms = tuple((c.left, c.operator, c.right) for c in chosen if c.operator)
    binned = tuple(sorted({c.binned for c in chosen if c.binned and c.left not in draft.kinds}))
    crossed = tuple((c.left, c.right) for c in chosen if not c.operator)
    n_bins = draft.cfg.stateful_fe.tgi_bin_fallback_q
    steps = [
        (Arithmetic(terms=terms), "Arithmetic on numbers that trees split on together."),
        (QuantileBin(columns=binned, n_bins=n_bins), "Bins of numbers that meet a category."),
        (Concat(pairs=crossed), "Joint categories of pairs that trees split on together."),
    ]
    return [(step, rationale) for step, rationale in steps if step.outputs()]
