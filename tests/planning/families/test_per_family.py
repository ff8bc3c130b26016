import numpy as np
import pytest

from ml4_assets.columns import Columns, Levels
from ml4_assets.errors import InputError
from ml4_assets.planning.families.per_family import plan_per_family
from ml4_assets.planning.families.preprocessing import plan_clustering
from ml4_assets.recipe import FeatureRecipe, Kind
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.interactions.concat import Concat
from tests.drafts import draft_of

FAMILIES = ["GBM", "CAT", "XGB", "RF", "XT", "LR", "KNN", "NN"]


def levels(n_levels, n_rows=1200):
    return [f"v{row % n_levels}" for row in range(n_rows)]


def plan(cells, models=FAMILIES, twins=(), **encoding):
    draft = draft_of(
        {"c": cells}, data={"cat_features": ["c"]}, training={"models": models}, encoding=encoding
    )
    if twins:
        draft.add(TargetEncode(columns=("c",), encoders=twins), "")
    before = len(draft.steps)
    plan_per_family(draft)
    return draft, draft.steps[before:]


def seen_by(family, cells, **options):
    return [o.name for step in plan(cells, [family], **options)[1] for o in step.outputs]


def encode(family, cells, scored, **options):
    draft, steps = plan(cells, [family], **options)
    chain = Chain.of(steps)
    chain.fit_transform(draft.data.columns, draft.data.y, draft.data.inner_folds())
    served = chain.transform(Columns({"c": Levels.of(scored)}))
    return {name: list(served[name]) for name in served if name != "c"}


@pytest.mark.parametrize(
    ("family", "n_levels", "first", "width"),
    [
        ("LR", 10, "c_DUMMY_1", 9),
        ("LR", 11, "c_OH_0", 11),
        ("LR", 100, "c_OH_0", 50),
        ("LR", 101, "c_ME10", 1),
        ("GBM", 1000, "c_LABEL", 1),
        ("RF", 1001, "c_ME20", 1),
        ("NN", 10, "c_OH_0", 10),
        ("NN", 11, "c_LABEL", 1),
        ("KNN", 2, "c_DUMMY_1", 1),
        ("KNN", 100, "c_OH_0", 50),
        ("KNN", 101, "c_HASH_0", 32),
    ],
)
def test_the_choice_follows_family_and_cardinality(family, n_levels, first, width):
    names = seen_by(family, levels(n_levels))
    assert (names[0], len(names)) == (first, width)


@pytest.mark.parametrize(
    ("family", "n_levels", "knob", "last"),
    [
        ("LR", 12, {"low_cardinality": 12}, "c_DUMMY_11"),
        ("LR", 12, {"medium_cardinality": 11}, "c_ME10"),
        ("GBM", 12, {"high_cardinality": 11}, "c_ME20"),
        ("KNN", 200, {"n_components": 4}, "c_HASH_3"),
    ],
)
def test_thresholds_and_widths_are_knobs(family, n_levels, knob, last):
    assert seen_by(family, levels(n_levels), **knob)[-1] == last
    assert seen_by(family, levels(n_levels))[-1] != last


def test_families_that_agree_share_a_step_which_gives_each_reason():
    draft, steps = plan(levels(30))
    assert {step.kind: step.families for step in steps} == {
        "label_encode": ("GBM", "CAT", "XGB", "RF", "XT", "NN"),
        "one_hot": ("LR", "KNN"),
    }
    recipe = FeatureRecipe(problem_type="binary", steps=tuple(draft.steps))
    assert recipe.features("NN") == {"c_LABEL": Kind.CODE}
    assert "Trees split on labels" in recipe.explain()
    assert "learns an embedding" in recipe.explain()


def test_rare_and_unseen_levels_are_pooled():
    cells = levels(12) + ["rare"] * 3
    scored = ["v0", "rare", "new"]
    assert encode("LR", cells, scored)["c_OH_OTHER"] == [0, 1, 1]
    assert encode("LR", cells, scored, min_frequency=0)["c_OH_12"] == [0, 1, 0]
    assert seen_by("LR", cells, max_categories=3) == ["c_OH_0", "c_OH_1", "c_OH_OTHER"]


def test_label_knobs():
    cells, scored = ["b", "b", "a"], ["a", "b", "new"]
    assert encode("GBM", cells, scored) == {"c_LABEL": [1, 0, -1]}
    changed = encode("GBM", cells, scored, use_frequency_order=False, unknown_value=-9)
    assert changed == {"c_LABEL": [0, 1, -9]}


@pytest.mark.parametrize(("family", "knob"), [("LR", "linear_smoothing"), ("XT", "tree_smoothing")])
def test_smoothing_is_a_pseudo_count(family, knob):
    served = encode(family, levels(2, 40), ["v1"], overrides={"c": "target"}, **{knob: 5})
    assert served == {"c_ME5": [pytest.approx((20 + 5 * 0.5) / 25)]}


def test_a_target_encoding_does_not_repeat_the_twins():
    assert seen_by("LR", levels(200), twins=("TE", "CN")) == []
    assert seen_by("LR", levels(200), twins=("CN",)) == ["c_ME10"]
    assert seen_by("LR", levels(200), twins=("TE",), overrides={"c": "target"}) == ["c_ME10"]


@pytest.mark.parametrize(
    "scale",
    [
        ["XS", "small", "M", "Extra-Large"],
        ["Never", "Rarely", "Often", "ALWAYS"],
        ["strongly_disagree", "neutral", "Agree", "Strongly agree"],
        ["Poor", "Fair", "Very Good", "Excellent"],
        ["low", "medium", "high", "critical"],
    ],
)
def test_a_common_scale_is_ranked_for_every_family(scale):
    cells = [scale[2], scale[0], scale[3]]
    assert [step.families for step in plan(cells)[1]] == [tuple(FAMILIES)]
    assert (np.diff(encode("LR", cells, scale)["c_ORD"]) > 0).all()


def test_a_declared_order_is_used_and_strays_are_unknown():
    orders = {"c": ["wood", 2.0, "Gold"]}
    served = encode(
        "LR", ["Gold", "2", "wood"], ["wood", "2", "Gold", "tin"], ordinal_orders=orders
    )
    assert served == {"c_ORD": [0, 1, 2, -1]}


def test_integer_codes_also_reach_trees_as_quantities():
    cells = [10, 2, 2, 33]
    assert encode("GBM", cells, ["2", "7"]) == {"c_LABEL": [0, -1], "c_ORD": [2, 7]}
    assert "c_ORD" not in seen_by("LR", cells)
    assert "c_ORD" not in seen_by("GBM", ["10", "2", "x"])


def test_card_numbers_are_never_quantities():
    cards = ["4111111111111111", "4012888888881881", "5555555555554444"]
    draft = draft_of({"c": cards}, data={"creditcard_domain": ["c"]})
    plan_per_family(draft)
    assert "ordinal_encode" not in [step.kind for step in draft.steps]


@pytest.mark.parametrize(
    ("asked", "last"),
    [
        ("ordinal", "c_ORD"),
        ("label", "c_LABEL"),
        ("embedding", "c_LABEL"),
        ("onehot", "c_OH_3"),
        ("dummy", "c_DUMMY_3"),
        ("binary", "c_BIT_2"),
        ("hash", "c_HASH_31"),
    ],
)
def test_an_override_serves_every_family(asked, last):
    (step,) = plan([1, 2, 3, 4], overrides={"c": asked})[1]
    assert (step.outputs[-1].name, step.families) == (last, tuple(FAMILIES))


def test_shared_adds_nothing_unless_there_are_no_twins():
    assert plan(levels(5), twins=("CN",), strategy="shared")[1] == []
    assert seen_by("GBM", levels(1200), strategy="shared") == ["c_LABEL"]
    assert seen_by("LR", levels(3), strategy="shared") == ["c_OH_0", "c_OH_1", "c_OH_2"]


def test_crosses_buckets_and_constants_are_left_to_the_twins():
    draft = draft_of(
        {"a": levels(3), "b": ["same"] * 1200, "x": np.arange(1200.0)},
        data={"cat_features": ["a", "b"], "num_features": ["x"]},
        stateful_fe={"add_clustering_encoding": True},
        training={"models": FAMILIES},
    )
    plan_clustering(draft)
    draft.add(Concat(pairs=(("a", "x_CL"),)), "")
    plan_per_family(draft)
    assert {name for step in draft.steps if step.families for name in step.inputs} == {"a"}


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ({"overrides": {"typo": "hash"}}, "names 'typo'"),
        ({"overrides": {"c": "ordinal"}}, "no known order"),
        ({"ordinal_orders": {"c": ["x", "y"]}}, "none of the levels"),
    ],
)
def test_settings_that_cannot_apply_are_refused(encoding, message):
    with pytest.raises(InputError, match=message):
        plan(levels(3), **encoding)


def test_a_smoothing_that_is_set_takes_effect_beside_the_twins():
    assert seen_by("LR", levels(200), twins=("TE",)) == []
    assert seen_by("LR", levels(200), twins=("TE",), linear_smoothing=10) == ["c_ME10"]
