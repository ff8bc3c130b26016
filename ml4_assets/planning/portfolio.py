"""Which members to train, by the table's size and make-up."""

from importlib.util import find_spec

from pydantic import JsonValue

from ml4_assets.planning.categoricals import categoricals
from ml4_assets.planning.draft import Draft
from ml4_assets.steps.text.linear import TextLinear

Settings = dict[str, JsonValue]
Portfolio = dict[str, list[Settings]]

BOOSTED: Settings = {
    "ag.early_stop": 30,
    "learning_rate": 0.07,
    "feature_fraction": 0.4,
    "max_bin": 127,
    "lambda_l2": 1,
}
LINEAR: Settings = {"C": 0.03, "max_iter": 100}
_SMALL_ROWS, _LARGE_ROWS = 10_000, 100_000
# Beyond this, levels say more through their twins than one by one.
_MANY_LEVELS = 100
# Beyond this, the time goes into searching columns, most of which say little.
_MANY_COLUMNS = 150
# These two find the small groups of like rows that the other members smooth over.
_FOREST: Settings = {
    "twins": False,
    "n_estimators": 50,
    "min_samples_leaf": 1,
    "max_leaf_nodes": 3_000,
    "max_features": 0.4,
}
_DEEP: Settings = {
    "ag.early_stop": 20,
    "native_categories": True,
    "num_leaves": 96,
    "min_data_in_leaf": 4,
    "path_smooth": 5,
    "lambda_l2": 5,
    "cat_smooth": 20,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
    "feature_fraction": 0.8,
    "feature_fraction_bynode": 0.4,
}
# These err differently from the others: few coarse cuts, a line mended gently, and fine cuts.
_STUBBY: Settings = {
    "learning_rate": 0.1,
    "native_categories": True,
    "max_cat_to_onehot": 30,
    "extra_trees": True,
    "num_leaves": 4,
    "min_data_in_leaf": 3,
    "max_bin": 15,
    "feature_fraction": 1,
    "lambda_l1": 1,
    "lambda_l2": 10,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
}
_GENTLE: Settings = _STUBBY | {
    "learning_rate": 0.05,
    "linear_start": True,
    "extra_trees": False,
    "num_leaves": 20,
    "min_data_in_leaf": 30,
    "feature_fraction": 0.6,
}
_FINE: Settings = {
    "learning_rate": 0.06,
    "native_categories": True,
    "num_leaves": 20,
    "min_data_in_leaf": 1,
    "path_smooth": 10,
    "max_bin": 511,
    "feature_fraction_bynode": 0.5,
    "lambda_l1": 1,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
}
# For a quantity that many rows pin down in detail.
_DEEP_NETWORK: Settings = {
    "twins": False,
    "decorrelate": True,
    "networks": 3,
    "width": 192,
    "depth": 3,
    "bins": 4,
    "dropout": 0.1,
    "learning_rate": 0.003,
}


def plan_portfolio(draft: Draft) -> None:
    """Choose the members, unless `training.models` names the families."""
    if draft.cfg.families:
        return
    worded = any(step.kind == TextLinear.kind for step in draft.steps) or any(
        column.most_levels(draft.n_rows) > _MANY_LEVELS for column in categoricals(draft)
    )
    extended = draft.cfg.training.portfolio == "extended"
    if len(draft.survivors) > _MANY_COLUMNS and not extended:
        draft.portfolio = _for_many_columns(draft, worded)
        return
    forward = draft.cfg.split.time_column is not None
    portfolio = {
        "GBM": _lightgbm(draft, worded, extended),
        "LR": [LINEAR | {"clock": False} if forward else LINEAR],
    }
    if extended or draft.n_rows < _LARGE_ROWS:
        portfolio["CAT"] = _catboost(draft, worded, extended)
    if extended:
        leaves = min(max(draft.n_rows // 2, 3_000), 8_000)
        sizes: Settings = {"max_leaf_nodes": leaves, "n_estimators": 600_000 // leaves}
        portfolio["XT"] = [_FOREST | sizes | {"twins": worded}]
    elif draft.n_rows < _SMALL_ROWS and not worded and not forward:
        portfolio["XT"] = [_FOREST]
    # The smooth members cannot hold a constraint, so they step aside.
    if not draft.monotone and extended:
        portfolio["KERNEL"] = [{"twins": False, "centres": 800}, {"centres": 300, "bandwidth": 3}]
        if find_spec("torch"):
            portfolio["TABM"] = _networks(draft, worded)
    elif not draft.monotone and draft.n_rows < (_SMALL_ROWS if worded else _LARGE_ROWS):
        portfolio["KERNEL"] = [{"twins": False}]
    draft.portfolio = portfolio


def _for_many_columns(draft: Draft, worded: bool) -> Portfolio:
    """Search fewer thresholds, and do without random ones, which rarely hit a telling column."""
    coarse: Settings = {
        "max_bin": 31,
        "num_leaves": 31,
        "feature_fraction": 0.3,
        "extra_trees": False,
    }
    first, *others = _lightgbm(draft, worded, extended=False)
    special = [member for member in others if member.keys() & {"log_target", "clock"}]
    return {
        "GBM": [member | coarse for member in (first, *special)],
        "LR": [LINEAR],
        "CAT": [_catboost(draft, worded, extended=False)[-1] | {"border_count": 31, "rsm": 0.2}],
    }


def gbm_members(settings: Settings) -> list[Settings]:
    """Give one set of LightGBM settings the views of the features that blend well."""
    random: Settings = {**settings, "extra_trees": True}
    return [
        {**settings, "rising_twins": True, "num_leaves": 63},
        {**random, "native_categories": True},
        # Twins drift when the data does, and this member does without them where it can.
        {**random, "native_categories": True, "twins": False, "linear_start": True},
        {**random, "native_categories": True, "linear_start": True, "log_target": True},
    ]


def _lightgbm(draft: Draft, worded: bool, extended: bool) -> list[Settings]:
    """On a small table of numbers and few levels, more views would only crowd the others out."""
    # A table that can be learned exactly would gain a little from every round, without end.
    settings = BOOSTED | {"num_boost_round": min(max(draft.n_rows, 300), 10_000)}
    if extended:
        settings |= {"ag.early_stop": 50, "feature_fraction": 0.35, "learning_rate": 0.04}
    plain, random, without_twins, logged = gbm_members(settings)
    forward = draft.cfg.split.time_column is not None
    large, numeric = draft.n_rows >= _SMALL_ROWS, not draft.n_classes
    wanted: list[tuple[Settings, bool]] = [
        (plain, True),
        (random, worded or large),
        (without_twins, worded or forward or (extended and large)),
        (settings | _DEEP | {"twins": worded}, extended or (large and not worded and not forward)),
        (settings | _STUBBY, extended and not large and not forward),
        (settings | _GENTLE, extended and not large and not forward),
        (settings | _FINE, extended and not forward),
        # The folds cannot tell whether a trend will last, so only some members carry it on.
        (without_twins | {"clock": False}, forward),
        (logged, numeric),
        (logged | {"linear_start": "steady"}, numeric and forward),
    ]
    return [member for member, suits in wanted if suits]


def _catboost(draft: Draft, worded: bool, extended: bool) -> list[Settings]:
    """Levels come one by one or as twins, never as CatBoost's statistics, which need CatBoost."""
    small = draft.n_rows < _SMALL_ROWS
    deep: Settings = {
        "ag.early_stop": 50 if extended else 25,
        "learning_rate": (0.1 if small else 0.15) / (2 if extended else 1),
        "iterations": min(max(draft.n_rows // 2, 300), 800) * (3 if extended else 1),
        "border_count": 128 if extended else 48,
    }
    if worded:
        deep |= {"native_categories": False, "rsm": 0.3}
    else:
        deep |= {"twins": False, "one_hot_max_size": 255}
    shallow = deep | {"depth": 4, "random_strength": 3}
    if extended:
        return [deep, shallow] if small else [deep]
    if draft.n_classes > 2:  # each leaf then solves for all the classes at once, which is slow
        return [shallow | {"learning_rate": 0.15}]
    return [deep, shallow] if small and not worded and not draft.cfg.split.time_column else [deep]


def _networks(draft: Draft, worded: bool) -> list[Settings]:
    usual: Settings = {"twins": worded}
    if draft.n_classes or worded:
        return [usual]
    return [usual, _DEEP_NETWORK] if draft.n_rows < _SMALL_ROWS else [_DEEP_NETWORK]
