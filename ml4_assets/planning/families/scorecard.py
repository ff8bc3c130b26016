"""A weight of evidence for each declared column, and nothing else."""

from ml4_assets.errors import InputError
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind, Locus
from ml4_assets.steps.basic.select import Select
from ml4_assets.steps.encoders.coarse_class import CoarseClass
from ml4_assets.steps.encoders.target_encode import TargetEncode


def plan_scorecard(draft: Draft) -> None:
    cfg = draft.cfg
    # The points table lists every level, so account numbers stay out of it.
    barred = {cfg.split.time_column, *cfg.data.account_columns()}
    numbers = tuple(draft.declared(set(draft.of_kind(Kind.NUMBER)) - barred))
    categories = tuple(name for name in draft.operands(Kind.CATEGORY) if name not in barred)
    if not numbers and not categories:
        raise InputError(
            "A scorecard gives points for numeric and categorical columns, and the table has "
            "none. List some in data.num_features or data.cat_features."
        )
    raw = tuple(draft.kinds)
    pinned = {name: draft.monotone[name] for name in numbers if name in draft.monotone}
    if numbers:
        names = draft.add(
            CoarseClass(
                columns=numbers,
                directions=pinned,
                max_bands=cfg.constraints.coarse_max_bands,
                min_share=cfg.constraints.coarse_min_share,
                n_classes=draft.n_classes,
            ),
            "A few bands per numeric, whose evidence runs one way.",
        )
        # Monotone bands are not enough: a negative coefficient would turn them round.
        draft.monotone = draft.monotone | {names[f"{name}_WE"]: 1 for name in pinned}
    if categories:
        draft.add(
            TargetEncode(
                columns=categories,
                encoders=("WE" if draft.n_classes else "ME",),
                n_classes=draft.n_classes,
            ),
            "The evidence of each level, with little weight on the rare ones.",
        )
    draft.add(
        Select(drop=raw),
        "The model reads the weights of evidence alone, so that its score is a sum of points.",
        locus=Locus.FOLD_LOCAL,
        step_id="scorecard_select",
    )
