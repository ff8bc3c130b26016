"""Every step kind, and the way to and from a recipe."""

from functools import cache

from pydantic import TypeAdapter

from ml4_assets.archive import modules_by_tag, stored_class
from ml4_assets.errors import FormatError
from ml4_assets.plugins import class_name, load_stored_class
from ml4_assets.recipe import Locus, RecipeStep
from ml4_assets.steps.base import Step


@cache
def registry() -> dict[str, type[Step]]:
    tags = (tag for tag in modules_by_tag() if tag.startswith("step:"))
    return {tag.removeprefix("step:"): stored_class(tag) for tag in tags}


def step_class(kind: str) -> type[Step] | None:
    """Return our step of this kind, or the user's that it names as `package.module:Class`."""
    bases: tuple[type[Step], ...] = (Step,)
    return load_stored_class(kind, bases) if ":" in kind else registry().get(kind)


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
        kind=step.kind if registry().get(step.kind) is type(step) else class_name(type(step)),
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
    if (cls := step_class(planned.kind)) is None:
        raise FormatError(f"The recipe has a step of unknown kind {planned.kind!r}. Plan again.")
    step = _adapter(cls).validate_python(planned.params)
    if any(output.name.endswith("_") for output in planned.outputs):
        names = zip(step.output_names(), planned.outputs, strict=True)
        step.renamed_ = {own: output.name for own, output in names if own != output.name}
    return step


@cache
def _adapter(cls: type[Step]) -> TypeAdapter[Step]:
    return TypeAdapter(cls)
