"""A whole plan: immutable, fingerprinted, and readable as JSON or as text."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import JsonValue, ValidationError

from ml4_assets.archive import stored
from ml4_assets.config.data import Label, ProblemType
from ml4_assets.errors import FormatError, quoted
from ml4_assets.notebook import display
from ml4_assets.recipe.step import Frozen, Kind, Locus, RecipeStep

SCHEMA_VERSION = "ml4-recipe/2"


@stored("probe")
class Probe(Frozen):
    """The skill of the kept columns against that of all, on rows that chose neither."""

    metric: Literal["gini", "r2"]
    n_holdout: int
    full_score: float
    kept_score: float
    relative_loss: float
    margin: float
    reverted: bool


@dataclass(frozen=True)
class FoldLocalSpec:
    """The fold-local steps whose columns one model family sees."""

    steps: tuple[RecipeStep, ...]


@stored("recipe")
class FeatureRecipe(Frozen):
    """Every decision about features, taken once and replayed unchanged.

    Attributes
    ----------
    steps : tuple of RecipeStep
        In order. `explain` prints them with their reasons.
    fingerprint : str
        A SHA-256 of the plan alone, the same in any process and order of columns.

    Examples
    --------
    >>> import pandas as pd, ml4_assets as ml4
    >>> X = pd.DataFrame({"shop": ["north", "south", "east"] * 40})
    >>> recipe = ml4.RecipePlanner().plan(X, [0, 1, 1, 0, 1] * 24)
    >>> FeatureRecipe.from_json(recipe.to_json()).fingerprint == recipe.fingerprint
    True
    """

    schema_version: Literal["ml4-recipe/2"] = "ml4-recipe/2"
    problem_type: ProblemType
    classes: tuple[Label, ...] = ()
    """Slot k of a per-class column stands for ``classes[k]``. A binary positive class is last."""
    steps: tuple[RecipeStep, ...]
    dropped_features: tuple[str, ...] = ()
    dropped_engineered_features: tuple[str, ...] = ()
    monotone: dict[str, int] = {}
    engineered_selection_probe: Probe | None = None
    portfolio: dict[str, list[dict[str, JsonValue]]] = {}
    """The members that the planner picked, by family. Empty if `training.models` named them."""

    @property
    def fingerprint(self) -> str:
        return self.compute_fingerprint()

    def compute_fingerprint(self) -> str:
        """Hash the features alone: reasons, measurements and the portfolio are left out."""
        plan = self.model_dump(
            mode="json",
            exclude={
                "steps": {"__all__": {"rationale"}},
                "engineered_selection_probe": True,
                "portfolio": True,
            },
        )
        return "sha256:" + hashlib.sha256(json.dumps(plan, sort_keys=True).encode()).hexdigest()

    def to_json(self) -> str:
        return json.dumps(
            {"fingerprint": self.fingerprint, **self.model_dump(mode="json")}, indent=1
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read a recipe, refusing one of an unknown version or one that was edited."""
        try:
            document = dict(json.loads(text))
        except (TypeError, ValueError) as error:
            raise FormatError(f"The recipe is not a JSON object ({error}). Plan again.") from error
        if (version := document.get("schema_version")) != SCHEMA_VERSION:
            raise FormatError.unknown_version("The recipe", version, SCHEMA_VERSION)
        stated = document.pop("fingerprint", None)
        try:
            recipe = cls.model_validate(document)
        except ValidationError as error:
            raise FormatError(f"The recipe is not valid, so plan again: {error}") from error
        if recipe.fingerprint != stated:
            raise FormatError(
                "The recipe does not match its fingerprint: it was edited. Plan again."
            )
        return recipe

    def global_steps(self) -> tuple[RecipeStep, ...]:
        return tuple(step for step in self.steps if step.locus is Locus.GLOBAL)

    def fold_local_steps(self) -> tuple[RecipeStep, ...]:
        return tuple(step for step in self.steps if step.locus is Locus.FOLD_LOCAL)

    def fold_local_spec_for(self, family: str) -> FoldLocalSpec:
        return FoldLocalSpec(tuple(step for step in self.fold_local_steps() if step.serves(family)))

    def columns(self, family: str | None = None) -> dict[str, Kind]:
        """Return the columns left after the last step, for one family or for any."""
        kinds: dict[str, Kind] = {}
        for step in self.steps:
            if family is None or step.serves(family):
                kinds |= {output.name: output.kind for output in step.outputs}
                for name in step.drops:
                    kinds.pop(name, None)
        return kinds

    def features(self, family: str | None = None) -> dict[str, Kind]:
        """Return the columns that models read."""
        read = (Kind.NUMBER, Kind.CODE)
        return {name: kind for name, kind in self.columns(family).items() if kind in read}

    @property
    def roots(self) -> list[str]:
        """The user's own columns, then those read from related tables. All else is derived."""
        return [*self.steps[0].inputs, *self._looked_up()]

    def _looked_up(self) -> list[str]:
        return [output.name for step in self.steps if step.reads_tables for output in step.outputs]

    @property
    def provenance(self) -> dict[str, tuple[str, ...]]:
        """Each produced column, with the `roots` that it comes from."""
        roots: dict[str, tuple[str, ...]] = {name: (name,) for name in self._looked_up()}
        for step in (step for step in self.steps if not step.reads_tables):
            roots |= {
                output.name: tuple(
                    sorted({root for name in output.sources for root in roots.get(name, (name,))})
                )
                for output in step.outputs
            }
        return roots

    def __repr__(self) -> str:
        return f"FeatureRecipe({self.problem_type}, {len(self.steps)} steps, {self.fingerprint})"

    def _repr_html_(self) -> str:
        steps = [
            {
                "step": step.step_id,
                "fitted": "inside each fold" if step.locus is Locus.FOLD_LOCAL else "once",
                "why": step.rationale,
                "makes": quoted((output.name for output in step.outputs), most=6),
            }
            for step in self.steps
        ]
        heading = f"A recipe for {len(self.features()):,} features ({self.problem_type})"
        return display(heading, self.fingerprint, {"Steps": steps})

    def explain(self) -> str:
        """Describe the plan, grouped by locus, with the reason for each step."""
        lines = [f"Recipe {self.fingerprint}", f"Problem: {self.problem_type}"]
        for title, names in {
            "Classes": self.classes,
            "Portfolio": list(self.portfolio),
            "Dropped columns": self.dropped_features,
            "Dropped engineered columns": self.dropped_engineered_features,
            "Rising in": [name for name, sign in self.monotone.items() if sign > 0],
            "Falling in": [name for name, sign in self.monotone.items() if sign < 0],
        }.items():
            if names:
                lines.append(f"{title}: {quoted(names)}")
        for title, steps in {
            "GLOBAL (fitted once, without labels)": self.global_steps(),
            "FOLD_LOCAL (fitted inside each fold)": self.fold_local_steps(),
        }.items():
            lines += ["", title, *(line for step in steps for line in _describe(step))]
        return "\n".join(lines)


def _describe(step: RecipeStep) -> list[str]:
    audience = f", for {', '.join(step.families)}" if step.families else ""
    lines = [
        f"  {step.step_id} [{step.kind}, {step.leakage.name}{audience}]",
        f"    {step.rationale}",
    ]
    if step.outputs:
        lines.append(f"    -> {quoted(output.name for output in step.outputs)}")
    if step.drops:
        lines.append(f"    drops {quoted(step.drops)}")
    return lines
