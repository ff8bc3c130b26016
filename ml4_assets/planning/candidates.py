"""The columns that a mined pair could become, and the guards that refuse some of them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Floats
from ml4_assets.config.features import Operator
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.splits.drift import drifts
from ml4_assets.steps.base import Step
from ml4_assets.steps.interactions.arithmetic import Arithmetic
from ml4_assets.steps.interactions.bin import QuantileBin
from ml4_assets.steps.interactions.concat import Concat
from ml4_assets.steps.joint import joint_codes

Pair = tuple[str, str]

# Up to the hours of a day, a number is much like a category.
_FEW_VALUES = 24


@stored("candidate")
@dataclass(frozen=True)
class Candidate:
    """Arithmetic on two numbers, or without an operator, a joint category or a number's bins."""

    pair: Pair
    left: str
    right: str
    """Empty for bins that stand alone."""
    operator: Operator | None = None
    binned: str | None = None
    """The number whose quantile bins are the left operand."""
    further: tuple[str, ...] = ()
    """More categories, joined to the pair's."""

    @property
    def operands(self) -> tuple[str, ...]:
        return (self.left, self.right, *self.further) if self.right else (self.left,)

    @property
    def name(self) -> str:
        return (f"_{self.operator}_" if self.operator else "$").join(self.operands)


def candidates(draft: Draft, pair: Pair) -> list[Candidate] | str:
    """Return what the pair may become, or the reason why nothing."""
    left, right = sorted(pair, key=lambda name: draft.kinds[name] is not Kind.NUMBER)
    columns, settings = draft.sample(pair), draft.cfg.stateful_fe
    if dated := [name for name in pair if _stands_for_dates(draft, name)]:
        # The span between two dates is the one combination that means the same later.
        if all(name.endswith("_DAYS_SINCE") for name in pair) and "MI" in settings.tgi_operators:
            return [Candidate(pair, left, right, "MI")]
        return f"{dated[0]} moves with time"
    if draft.kinds[right] is Kind.NUMBER:
        terms = _terms(draft, left, right, columns[left], columns[right])
        return [Candidate(pair, a, b, op) for a, op, b in terms] or "no operator passed its guard"
    if draft.kinds[left] is not Kind.NUMBER:
        found = Candidate(pair, left, right)
        n_levels = _joint_levels(draft, pair)
    elif right == f"{left}_CL":
        return "a number and its own buckets"
    elif f"{left}_CL" in draft.kinds:
        found = Candidate(pair, f"{left}_CL", right)
        n_levels = settings.clustering_max_k * columns.levels(right).n_levels()
    else:
        found = Candidate(pair, f"{left}_BIN", right, binned=left)
        n_levels = settings.tgi_bin_fallback_q * columns.levels(right).n_levels()
    budget = _level_budget(draft)
    return [found] if n_levels <= budget else f"{n_levels} levels, over the budget of {budget}"


def standalone_bins(draft: Draft, pairs: Iterable[Pair]) -> list[Candidate]:
    """Return the quantile bins of each number in these pairs that has many values."""
    return [
        Candidate((name, name), f"{name}_BIN", "", binned=name)
        for name in dict.fromkeys(name for pair in pairs for name in pair)
        if draft.kinds[name] is Kind.NUMBER and f"{name}_BIN" not in draft.kinds
        if not has_few_values(draft, name) and not _stands_for_dates(draft, name)
    ]


def has_few_values(draft: Draft, number: str) -> bool:
    return len(np.unique(draft.sample([number])[number])) <= _FEW_VALUES


def _stands_for_dates(draft: Draft, name: str) -> bool:
    """Whether it drifts, or is a part of the time column with so many values that it tells days."""
    if draft.kinds[name] is not Kind.NUMBER or draft.data.isolation.times is None:
        return False
    is_part = draft.recipe().provenance[name] == (draft.cfg.split.time_column,)
    if is_part and not has_few_values(draft, name):
        return True
    return bool(drifts(draft.sample([name]), draft.data.isolation)[0])


def longer(
    draft: Draft, joint: Sequence[Candidate], most: int, taken: Collection[str]
) -> list[Candidate]:
    """Extend each joint category by a column that another holds. ``joint`` is best first."""
    names = list(dict.fromkeys(name for c in joint for name in c.operands))
    found: dict[frozenset[str], Candidate] = {}
    # In order of the two ranks' sum, so that good joints meet good columns first.
    for i, j in sorted(product(range(len(joint)), range(len(names))), key=sum):
        if names[j] not in joint[i].operands:
            grown = replace(joint[i], further=(*joint[i].further, names[j]))
            found.setdefault(frozenset(grown.operands), grown)
    # Where a column's own name holds `$`, two combinations can be spelled alike.
    fresh = {c.name: c for c in list(found.values())[:most] if c.name not in taken}
    # There are many of these, and the model keeps every level of each.
    budget = min(_level_budget(draft), draft.cfg.stateful_fe.tgi_concat_max_levels // 10)
    return [c for c in fresh.values() if _joint_levels(draft, c.operands) <= budget]


def _level_budget(draft: Draft) -> int:
    settings = draft.cfg.stateful_fe
    by_rows = int(draft.n_rows / settings.tgi_concat_min_rows_per_level)
    return min(settings.tgi_concat_max_levels, by_rows)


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


def _joint_levels(draft: Draft, names: Sequence[str]) -> int:
    """Count combinations. Past the sample, assume that new ones keep coming at the same rate."""
    sizes = np.bincount(joint_codes(list(draft.sample(names).values()))[0])
    return int(len(sizes) + np.count_nonzero(sizes == 1) * (draft.n_rows / len(draft.data) - 1))


def steps_for(draft: Draft, chosen: Iterable[Candidate]) -> list[tuple[Step, str]]:
    """Return the steps that build the candidates, each with its rationale."""
    chosen = sorted(chosen, key=lambda candidate: candidate.name)
    terms = tuple((c.left, c.operator, c.right) for c in chosen if c.operator)
    binned = tuple(sorted({c.binned for c in chosen if c.binned and c.left not in draft.kinds}))
    crossed = tuple(c.operands for c in chosen if c.right and not c.operator)
    n_bins = draft.cfg.stateful_fe.tgi_bin_fallback_q
    steps = [
        (Arithmetic(terms=terms), "Arithmetic on numbers that trees split on together."),
        (QuantileBin(columns=binned, n_bins=n_bins), "Bins of numbers that trees split on often."),
        (Concat(pairs=crossed), "Joint categories of pairs that trees split on together."),
    ]
    return [(step, rationale) for step, rationale in steps if step.outputs()]
