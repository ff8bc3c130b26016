"""One step of a recipe, and the rule that says where it may run."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, JsonValue, model_validator


class Locus(StrEnum):
    """Where a step is fitted.

    Examples
    --------
    >>> Locus.GLOBAL in Leakage.TARGET_AWARE_STAT.legal_loci("target_encode")
    False
    """

    GLOBAL = "global"
    """Once, on all training rows, before any fold exists."""
    FOLD_LOCAL = "fold_local"
    """Inside each fold, on its training rows alone."""
    PLANNER = "planner"
    """While planning: what it learns shapes the recipe, and no model sees it."""
    SELECT = "select"
    """While columns are selected, likewise."""


class Leakage(StrEnum):
    """What a step learns from, which decides where it may run.

    Examples
    --------
    >>> Leakage.TARGET_AWARE_STAT.legal_loci("target_encode")
    (<Locus.FOLD_LOCAL: 'fold_local'>,)
    """

    ROW_LOCAL = "rl"
    """Nothing: a row's outputs come from that row alone."""
    UNSUPERVISED_FITTED = "uf"
    """Other rows, without their labels."""
    SELECTION_INSTRUMENTAL = "sel"
    """Labels, but only to choose among columns."""
    TARGET_AWARE_STAT = "tas"
    """Labels, whose statistics it outputs."""
    SAMPLE_ALTERING = "sa"
    """The training rows, which it adds to or removes from."""

    def legal_loci(self, kind: str) -> tuple[Locus, ...]:
        # A drop list must also be able to follow the fold-local steps whose columns it names.
        if self is Leakage.ROW_LOCAL and kind == "select":
            return (Locus.GLOBAL, Locus.FOLD_LOCAL)
        return _LEGAL_LOCI[self]


_LEGAL_LOCI = {
    Leakage.ROW_LOCAL: (Locus.GLOBAL,),
    Leakage.UNSUPERVISED_FITTED: (Locus.GLOBAL, Locus.FOLD_LOCAL),
    Leakage.SELECTION_INSTRUMENTAL: (Locus.PLANNER, Locus.SELECT),
    Leakage.TARGET_AWARE_STAT: (Locus.FOLD_LOCAL,),
    Leakage.SAMPLE_ALTERING: (Locus.FOLD_LOCAL,),
}


class Kind(StrEnum):
    """What a column holds. Models read numbers and codes; the rest is for later steps.

    Examples
    --------
    >>> Output(name="shop_REGION", sources=("shop",), kind=Kind.CATEGORY).kind.value
    'category'
    """

    NUMBER = "number"
    CODE = "code"
    """A category as a small integer, for models that split on categories natively."""
    CATEGORY = "category"
    TEXT = "text"
    """Strings that only the steps that name them read: they get no twins."""
    TIME = "time"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Output(Frozen):
    """A column that a step produces, and the columns it is computed from.

    Parameters
    ----------
    name : str
        The new column's.
    sources : tuple of str
        All that the step may read for it. Reasons are credited to them.
    kind : Kind
        What it holds. Default: a number.

    Examples
    --------
    >>> Output(name="margin", sources=("price", "cost")).kind
    <Kind.NUMBER: 'number'>
    """

    name: str
    sources: tuple[str, ...]
    kind: Kind = Kind.NUMBER


class RecipeStep(Frozen):
    """A planned step. One whose leakage class forbids its locus cannot be constructed.

    Attributes
    ----------
    step_id, kind : str
        Its name in the recipe, and that of its class.
    leakage : Leakage
        What it learns from.
    locus : Locus
        Where it is fitted.
    params : dict
        The values of its class's fields.
    outputs, drops : tuple
        The columns that it adds and removes.
    rationale : str
        Why the planner chose it.

    Examples
    --------
    >>> rule = {"leakage": Leakage.TARGET_AWARE_STAT, "locus": Locus.FOLD_LOCAL}
    >>> twin = Output(name="shop_TE", sources=("shop",))
    >>> RecipeStep(step_id="twins", kind="target_encode", outputs=(twin,), **rule).inputs
    ('shop',)
    """

    step_id: str
    kind: str
    leakage: Leakage
    locus: Locus
    params: dict[str, JsonValue] = {}
    outputs: tuple[Output, ...] = ()
    drops: tuple[str, ...] = ()
    families: tuple[str, ...] = ()
    """The model families that see its outputs. Empty means all."""
    rationale: str = ""

    @model_validator(mode="after")
    def _locus_is_legal(self) -> Self:
        legal = self.leakage.legal_loci(self.kind)
        if self.locus not in legal:
            raise ValueError(
                f"step {self.step_id!r} is {self.leakage.name} and cannot run {self.locus.name}; "
                f"place it {' or '.join(locus.name for locus in legal)}"
            )
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for output in self.outputs for name in output.sources))

    @property
    def reads_tables(self) -> bool:
        return self.kind.startswith("related.")

    def serves(self, family: str) -> bool:
        return not self.families or family in self.families


def steps_making(names: Iterable[str], steps: Sequence[RecipeStep]) -> list[RecipeStep]:
    """Return the steps that make these columns, with those that they read from, in order."""
    needed, kept = set(names), []
    for step in reversed(steps):
        if any(output.name in needed for output in step.outputs):
            needed.update(step.inputs)
            kept.append(step)
    return kept[::-1]
