"""Every step kind, found by walking this package, and the way to and from a recipe."""

import pkgutil
import re
from collections.abc import Collection
from functools import cache
from importlib import import_module
from pathlib import Path

from pydantic import TypeAdapter

from ml4_assets import steps
from ml4_assets.archive import stored
from ml4_assets.errors import FormatError
from ml4_assets.plugins import class_name, load_stored_class
from ml4_assets.recipe import Locus, RecipeStep
from ml4_assets.steps.base import Step


@cache
def registry() -> dict[str, type[Step]]:
    found: dict[str, type[Step]] = {}
    for module in pkgutil.walk_packages(steps.__path__, f"{steps.__name__}."):
        found |= _register(module.name)
    return found


def step_class(kind: str) -> type[Step] | None:
    """Return our step of this kind, or the user's that it names as `package.module:Class`."""
    bases: tuple[type[Step], ...] = (Step,)
    return load_stored_class(kind, bases) if ":" in kind else registry().get(kind)


def import_kinds(kinds: Collection[str]) -> None:
    """Make these kinds known to archives. Their modules are found by name, so no other loads."""
    if any(kind not in _homes() for kind in kinds):
        registry()
    for kind in _homes().keys() & kinds:
        _register(_homes()[kind])


@cache
def _homes() -> dict[str, str]:
    folder = Path(steps.__path__[0])
    return {
        kind: ".".join([steps.__name__, *path.relative_to(folder).with_suffix("").parts])
        for path in folder.rglob("*.py")
        for kind in re.findall(r'\n    kind = "(.+)"', path.read_text(encoding="utf-8"))
    }


def _register(module: str) -> dict[str, type[Step]]:
    return {
        cls.kind: stored(f"step:{cls.kind}")(cls)
        for cls in vars(import_module(module)).values()
        if isinstance(cls, type) and issubclass(cls, Step) and "kind" in vars(cls)
    }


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
