"""The user's own steps, each placed where the columns that it reads exist."""

from dataclasses import fields, is_dataclass

from pydantic import TypeAdapter, ValidationError

from ml4_assets.config import Ml4Config
from ml4_assets.config.features import CustomStep
from ml4_assets.errors import InputError, quoted
from ml4_assets.planning.draft import Draft
from ml4_assets.plugins import load_class
from ml4_assets.recipe import Kind, Locus
from ml4_assets.steps.base import AggregateStep, LabelFreeStep, Step, TargetAwareStep
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.contract import broken_promise

RATIONALE = "Named in custom.steps."


def custom_steps(cfg: Ml4Config) -> list[Step]:
    if cfg.custom.steps and cfg.constraints.regulated_kind:
        raise InputError("A regulated model derives no columns. Remove custom.steps.")
    return [_built(entry) for entry in cfg.custom.steps]


def custom_outputs(draft: Draft) -> set[str]:
    """They were asked for, so no prune drops them."""
    return {out.name for step in draft.steps if step.rationale == RATIONALE for out in step.outputs}


def plan_custom_early(draft: Draft) -> None:
    """Add the label-free steps on declared and parsed columns, to be mined and encoded as such."""
    for step_id, step in _waiting(draft):
        if step.loci[0] is Locus.GLOBAL and set(step.input_names()) <= set(draft.kinds):
            _add(draft, step, step_id)


def plan_custom_late(draft: Draft) -> None:
    """Add the others, which may read any engineered column. Nothing encodes what they give."""
    for step_id, step in _waiting(draft):
        if absent := [name for name in step.input_names() if name not in draft.kinds]:
            raise InputError(
                f"The step {step.kind} reads {quoted(absent)}, and may read {quoted(draft.kinds)}. "
                "Correct the name, or give the column a role under `data`. The target is never "
                "among them: a TargetAwareStep is handed it."
            )
        if words := [out.name for out in step.outputs() if out.kind is not Kind.NUMBER]:
            raise InputError(
                f"The step {step.kind} runs after categories are encoded, so no model would read "
                f"{quoted(words)}. Make it give numbers."
            )
        _add(draft, step, step_id)


def _waiting(draft: Draft) -> list[tuple[str, Step]]:
    planned = {step.step_id for step in draft.steps}
    named = ((f"custom_{n}", step) for n, step in enumerate(custom_steps(draft.cfg), start=1))
    return [(step_id, step) for step_id, step in named if step_id not in planned]


def _add(draft: Draft, step: Step, step_id: str) -> None:
    inputs = step.input_names()
    local = {out.name for s in draft.steps if s.locus is Locus.FOLD_LOCAL for out in s.outputs}
    if fitted := [name for name in inputs if name in local]:
        raise InputError(
            f"The step {step.kind} reads {quoted(fitted)}, which is fitted in each fold. "
            "Let it read the columns that those come from."
        )
    if constrained := [name for name in inputs if name in draft.monotone]:
        raise InputError(
            f"The step {step.kind} could undo the monotone constraint on {quoted(constrained)}. "
            "Remove one of the two."
        )
    sample = draft.sample(inputs)
    draft.add(step, RATIONALE, step_id=step_id)
    Chain((step,)).fit_transform(sample, draft.data.y, draft.data.inner_folds())
    if fault := broken_promise(step, step.transform(sample), sample.n_rows):
        raise InputError(f"The step {step.kind} {fault}. See ml4_assets.testing.check_step.")


def _built(entry: CustomStep) -> Step:
    bases: tuple[type[Step], ...] = (LabelFreeStep, AggregateStep, TargetAwareStep)
    cls = load_class(entry.step, bases, "ml4_assets.steps")
    if not is_dataclass(cls) or not hasattr(cls, "leakage") or cls.__abstractmethods__:
        raise InputError(
            f"{entry.step} is not a whole step. Make it a dataclass with `leakage`, `outputs` and "
            "`transform`, and `fit` if it learns."
        )
    if not set(cls.loci) <= set(cls.leakage.legal_loci(cls.kind)):
        raise InputError(f"{entry.step} is {cls.leakage.name}. Give it the base class for that.")
    known = [field.name for field in fields(cls)]
    if unknown := [name for name in entry.params if name not in known]:
        raise InputError(f"{entry.step} has no field {quoted(unknown)}. It has {quoted(known)}.")
    try:
        return TypeAdapter(cls).validate_python(entry.params)
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"Correct the params of {entry.step}. {faults}.") from error
