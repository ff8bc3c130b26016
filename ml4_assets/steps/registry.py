"""Every step kind, found by walking this package, and the way to and from a recipe."""

import pkgutil
from functools import cache
from importlib import import_module

from pydantic import TypeAdapter

from ml4_assets import steps
from ml4_assets.archive import stored
from ml4_assets.errors import FormatError
from ml4_assets.recipe import Locus, RecipeStep
from ml4_assets.steps.base import Step


@cache
def registry() -> dict[str, type[Step]]:
    found = {}
    for module in pkgutil.walk_packages(steps.__path__, f"{steps.__name__}."):
        for cls in vars(import_module(module.name)).values():
            if isinstance(cls, type) and issubclass(cls, Step) and "kind" in vars(cls):
                found[cls.kind] = stored(f"step:{cls.kind}")(cls)
    return found


def describe(
    step: Step,
    step_id: str,
    *,
    locus: Locus | None = None,
    families: tuple[str, ...] = (),
    rationale: str = "",
) -> RecipeStep:
    """Record a step as a recipe holds it."""
    return RecipeStep(
        step_id=step_id,
        kind=step.kind,
        leakage=step.leakage,
        locus=locus or step.loci[0],
        params=_adapter(type(step)).dump_python(step, mode="json"),
        outputs=tuple(step.outputs()),
        drops=step.dropped_names(),
        families=families,
        rationale=rationale,
    )


def build(planned: RecipeStep) -> Step:
    """Make the unfitted step that a recipe describes."""
    if planned.kind not in registry():
        raise FormatError(f"The recipe has a step of unknown kind {planned.kind!r}. Plan again.")
    step = _adapter(registry()[planned.kind]).validate_python(planned.params)
    if any(output.name.endswith("_") for output in planned.outputs):
        names = zip(step.output_names(), planned.outputs, strict=True)
        step.renamed_ = {own: output.name for own, output in names if own != output.name}
    return step


@cache
def _adapter(cls: type[Step]) -> TypeAdapter[Step]:
    return TypeAdapter(cls)
