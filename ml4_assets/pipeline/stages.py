"""Every asset of an experiment: what it reads, what checks it, and how it is partitioned.

`fit` loops over the stages, the store keys each asset by what it reads, and Dagster's graph is
drawn from the same records.
"""

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from ml4_assets.config import Ml4Config
from ml4_assets.config.training import DECISION_KEYS
from ml4_assets.pipeline.asset import Asset, Check, Revision, Stage
from ml4_assets.pipeline.tables import table_assets


class _OnDemand:
    """Stands for a module until it is used, so that reading this table imports no ML library."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(f"ml4_assets.{self._module}"), name)


if TYPE_CHECKING:
    from ml4_assets.evaluation import checks, related
    from ml4_assets.evaluation.measures import Measures
    from ml4_assets.model import Model
    from ml4_assets.pipeline import work
    from ml4_assets.planning.mining import Mined
    from ml4_assets.planning.selection import Selection
    from ml4_assets.recipe import FeatureRecipe
    from ml4_assets.splits.holdout import Holdout
else:
    checks, related = map(_OnDemand, ("evaluation.checks", "evaluation.related"))
    work = _OnDemand("pipeline.work")

_Asset = TypeVar("_Asset", bound=Asset)

UNREAD = (
    "source.path",
    "source.url_env",
    "source.asset",
    "source.labels",
    "training.num_cpus",
    "training.cluster",
)
"""Where the rows are, and how many threads work on them, changes no result."""
DECIDING = tuple(f"training.{key}" for key in (*DECISION_KEYS, "permutation_importance"))
"""What is applied to a fitted model. A section that a stage reads is read without these."""

_TYPING = (
    "data",
    "temporal",
    "related.links",
    "question",
    "split.time_column",
    "split.group_column",
    "split.fold_column",
    "split.holdout_column",
)
_SPLITTING = ("data", "split", "training")
_SELECTING = (
    *_SPLITTING,
    "related",
    "question",
    "feature_selection",
    "stateful_fe",
    "custom",
    "temporal",
    "constraints",
)
_MINING = (*_SELECTING, "target_encoding", "domains")
_PLANNING = (*_MINING, "encoding", "text", "sampling")

RAW_FRAME = Asset(
    "raw_frame",
    "The source's rows, as they were read.",
    job="ingest",
    settings=(*_TYPING, "source", "checks.max_unreadable_share"),
    checks=(
        Check(
            "schema_contract",
            "Every column that the config needs is there, and of its kind.",
            blocking=True,
        ),
        Check(
            "snapshot_overlap",
            "Without an id, no file repeats the rows of the others.",
            blocking=True,
        ),
    ),
    windows="data",
)
_TARGET_LEAK: "Check[Holdout]" = Check(
    "target_leak",
    "No single column gives away the label, or one of its classes.",
    # Each partition has had its own warnings.
    lambda run, _: replace(checks.target_leak(run.data, run.cfg), warning=False),
    blocking=True,
    settings=("checks.allow_leaks",),
)
CLEANED_FRAME = Asset(
    "cleaned_frame",
    "The columns that the config needs, typed and tidied, row for row.",
    job="ingest",
    inputs=(RAW_FRAME,),
    settings=_TYPING,
    checks=(_TARGET_LEAK,),
    windows="data",
)
HOLDOUT_SPLIT: "Stage[Holdout]" = Stage(
    "holdout_split",
    "The rows kept back for the reported score, chosen before anything is fitted.",
    inputs=(CLEANED_FRAME,),
    settings=_SPLITTING,
    compute=lambda run: work.holdout_split(run),
    rows=lambda holdout: work.holdout_rows(holdout),
    checks=(
        Check(
            "split_isolation",
            "No row or group is on both sides, and training is earlier.",
            lambda run, holdout: checks.split_isolation(run.data, holdout, run.cfg),
            blocking=True,
        ),
        Check(
            "split_duplicates",
            "Few holdout rows repeat a training row.",
            lambda run, holdout: checks.split_duplicates(run.data, holdout, run.cfg),
            settings=("checks.max_duplicate_share",),
        ),
        Check(
            "label_maturity",
            "The newest rows are labelled like the earlier ones.",
            lambda run, _: checks.label_maturity(run.frame, run.data, run.cfg, run.as_of),
        ),
    ),
)
SELECTION_SURVIVORS: "Stage[Selection]" = Stage(
    "selection_survivors",
    "The declared columns that the plan is built on, and why the others went.",
    inputs=(CLEANED_FRAME, HOLDOUT_SPLIT),
    settings=_SELECTING,
    compute=lambda run: work.selection_survivors(run),
    rows=lambda selection: work.selection_rows(selection),
)
TGI_PAIRS: "Stage[Mined]" = Stage(
    "tgi_pairs",
    "The pairs of columns that trees split on together, and what became of each.",
    inputs=(CLEANED_FRAME, HOLDOUT_SPLIT, SELECTION_SURVIVORS),
    settings=_MINING,
    compute=lambda run: work.tgi_pairs(run, SELECTION_SURVIVORS.of(run)),
    rows=lambda mined: work.pair_rows(mined),
)
RECIPE: "Stage[FeatureRecipe]" = Stage(
    "recipe",
    "The frozen, fingerprinted plan of every feature.",
    inputs=(CLEANED_FRAME, HOLDOUT_SPLIT, SELECTION_SURVIVORS, TGI_PAIRS),
    settings=_PLANNING,
    compute=lambda run: work.recipe(run, SELECTION_SURVIVORS.of(run), TGI_PAIRS.of(run)),
    rows=lambda recipe: work.recipe_rows(recipe),
    checks=(
        Check(
            "locus_legality",
            "Each step runs where its kind may.",
            lambda _, recipe: checks.locus_legality(recipe.to_json()),
            blocking=True,
        ),
        Check(
            "label_blindness",
            "No feature moves with a label that its row may not see.",
            lambda run, recipe: checks.label_blindness(run.train, recipe, run.cfg),
            blocking=True,
        ),
    ),
)
_PLAN: tuple[Stage[Any], ...] = (HOLDOUT_SPLIT, SELECTION_SURVIVORS, TGI_PAIRS, RECIPE)
FROZEN_RECIPE: Stage[dict[str, Any]] = Stage(
    "frozen_recipe",
    "The plan of the window in `operations.frozen_recipe`, which it and all later ones refit.",
    job="freeze",
    windows=None,
    inputs=(CLEANED_FRAME,),
    settings=_PLANNING,
    compute=lambda run: work.plan(run, _PLAN),
    rows=lambda plan: work.recipe_rows(plan[RECIPE.name]),
)
EVALUATION_MODEL: "Stage[Model]" = Stage(
    "evaluation_model",
    "The model tuned and fitted without the holdout.",
    inputs=(CLEANED_FRAME, HOLDOUT_SPLIT, RECIPE),
    settings=_PLANNING,
    compute=lambda run: work.evaluation_model(run, HOLDOUT_SPLIT.of(run), RECIPE.of(run)),
    revision=Revision(lambda run, model: work.decided(run, model), DECIDING),
    rows=lambda model: work.model_rows(model),
)
MEASURES: "Stage[Measures]" = Stage(
    "measures",
    "How the evaluation model does on the holdout.",
    inputs=(CLEANED_FRAME, HOLDOUT_SPLIT, SELECTION_SURVIVORS, EVALUATION_MODEL),
    settings=_PLANNING,
    compute=lambda run: work.measures(
        run, EVALUATION_MODEL.of(run), HOLDOUT_SPLIT.of(run), SELECTION_SURVIVORS.of(run)
    ),
    rows=lambda measures: work.measure_rows(measures),
    checks=(
        Check(
            "beats_baseline",
            "The model does better than a constant prediction, by more than chance.",
            lambda _, measures: checks.beats_baseline(measures),
        ),
        Check(
            "plausible_score",
            "The holdout score is not all but perfect.",
            lambda run, measures: checks.plausible_score(measures, run.cfg),
            settings=("checks.allow_leaks",),
        ),
        Check(
            "independent_rows",
            "No undeclared entity, copy or time order flatters the score.",
            lambda _, measures: checks.independent_rows(measures),
        ),
        Check(
            "no_degradation",
            "Every step ran as specified.",
            lambda _, measures: checks.no_degradation(measures),
        ),
        Check(
            "prune_cost",
            "Feature selection cost little skill.",
            lambda run, measures: checks.prune_cost(measures, run.cfg),
            settings=("checks.max_prune_cost",),
        ),
    ),
)
PREDICTOR: "Stage[Model]" = Stage(
    "predictor",
    "The same recipe and settings, fitted on every labelled row.",
    inputs=(CLEANED_FRAME, HOLDOUT_SPLIT, RECIPE, EVALUATION_MODEL, MEASURES),
    settings=_PLANNING,
    compute=lambda run: work.predictor(
        run, RECIPE.of(run), EVALUATION_MODEL.of(run), MEASURES.of(run)
    ),
    revision=Revision(
        lambda run, model: work.decided(run, model, MEASURES.of(run)),
        DECIDING,
        (EVALUATION_MODEL, MEASURES),
    ),
    rows=lambda model: work.model_rows(model),
    checks=(
        Check(
            "replay",
            "Loaded afresh, it scores the same, alone or in a batch.",
            lambda run, model: work.replay(run, model),
            blocking=True,
        ),
    ),
)
CHAMPION = Asset(
    "champion",
    "The model that `ml4 predict` uses: the newest that passed its checks and beat the baseline, "
    "unless it is clearly worse than the last, or one is pinned.",
    job="promote",
    inputs=(RAW_FRAME, PREDICTOR, MEASURES),
    checks=(
        Check(
            "challenger",
            "The newest model is not clearly worse than the champion, on rows new to both.",
            settings=("checks.max_challenger_loss",),
        ),
    ),
)
_DRIFT: Check[Any] = Check(
    "drift", "The columns that matter look as they did in training.", settings=("checks.max_drift",)
)
BACKTEST = Asset(
    "backtest",
    "Each partition's rows, scored by a model that never saw them.",
    job="score",
    inputs=(CLEANED_FRAME, PREDICTOR),
    checks=(
        _DRIFT,
        Check(
            "performance_decay",
            "The model does about as well as on its holdout.",
            settings=("checks.max_decay",),
        ),
    ),
    windows="data",
)
PREDICTIONS = Asset(
    "predictions",
    "The rows of `score`, a question's entities or the unlabelled rows, scored by the champion.",
    job="predict",
    inputs=(CHAMPION,),
    settings=("score", "data.id_column"),
    checks=(_DRIFT,),
)

STAGES: tuple[Stage[Any], ...] = (*_PLAN, EVALUATION_MODEL, MEASURES, PREDICTOR)

_RELATED_CHECKS: dict[str, Check[Any]] = {
    HOLDOUT_SPLIT.name: Check(
        "table_contract",
        "The rows' keys and times match those of the related tables.",
        lambda run, _: related.links_contract(run.frame, run.database, run.cfg),
        blocking=True,
    ),
    SELECTION_SURVIVORS.name: Check(
        "target_leak",
        "No single feature of a related table all but is the label.",
        lambda run, selection: work.related_leak(run, selection),
        blocking=True,
        settings=_TARGET_LEAK.settings,
    ),
    RECIPE.name: Check(
        "future_blindness",
        "No feature moves with an event at or after its row's time.",
        lambda run, recipe: work.future_blindness(run, recipe),
        blocking=True,
    ),
}


def stages_of(cfg: Ml4Config) -> list[Stage[Any]]:
    """Return the stages, with the checks that related tables add."""
    added = _RELATED_CHECKS if cfg.related.tables else {}
    return [
        replace(stage, checks=(*stage.checks, added[stage.name])) if stage.name in added else stage
        for stage in STAGES
    ]


def assets_of(cfg: Ml4Config) -> dict[str, Asset]:
    """Return an experiment's assets by name, each after those that it reads."""
    tables, stages = tuple(table_assets(cfg)), stages_of(cfg)
    own_rows = () if cfg.question.is_asked else (cfg.source, *filter(None, [cfg.source.labels]))
    raw = replace(RAW_FRAME, inputs=tables, reads=own_rows)
    past = () if cfg.temporal.enabled is False else (CLEANED_FRAME,)
    if cfg.score.is_set:
        scored = [replace(_reading(PREDICTIONS, *past), reads=(cfg.score,))]
    else:
        scored = [] if cfg.operations.partition else [_reading(PREDICTIONS, RAW_FRAME, *past)]
    forward: list[Asset] = []
    if cfg.operations.partition:
        # Partitions too small to show a leak may show it together.
        stages[0] = replace(stages[0], checks=(*stages[0].checks, _TARGET_LEAK))
        # With no other rows to score, each partition's own are the predictions.
        forward = [BACKTEST if scored else replace(BACKTEST, name=PREDICTIONS.name)]
    if cfg.operations.frozen_recipe:
        planning = [_reading(stage, FROZEN_RECIPE) for stage in stages[: len(_PLAN)]]
        stages[: len(_PLAN)] = [FROZEN_RECIPE, *planning]
    champion = _reading(CHAMPION, *forward)
    later = [_reading(asset, *tables) for asset in (*stages, *forward, champion, *scored)]
    return {asset.name: asset for asset in (*tables, raw, CLEANED_FRAME, *later)}


def _reading(asset: _Asset, *more: Asset) -> _Asset:
    return replace(asset, inputs=(*asset.inputs, *more))
