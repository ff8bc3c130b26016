import numpy as np
import pytest

from ml4_assets.planning.families.scorecard import plan_scorecard
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.steps.chain import Chain
from tests.drafts import draft_of

RNG = np.random.default_rng(0)
RAW = {"x": RNG.normal(size=2000), "c": RNG.choice(list("abc"), 2000)}
Y = 2 * RAW["x"] + RNG.logistic(size=2000) > 0
ROLES = {"num_features": ["x"], "cat_features": ["c"]}


def weights(monotone=(), **constraints):
    draft = draft_of(RAW, Y, data=ROLES, constraints=constraints)
    draft.monotone = dict(monotone)
    plan_scorecard(draft)
    chain = Chain.of(draft.steps[1:2])
    chain.steps[0].fit(draft.data.columns, draft.data.y)
    return chain.steps[0].woe_["x_WE"][:-1]


def test_the_model_reads_weights_of_evidence_alone_and_no_card_number():
    draft = draft_of({**RAW, "card": RAW["c"]}, Y, data={**ROLES, "creditcard_domain": ["card"]})
    plan_scorecard(draft)
    recipe = FeatureRecipe(problem_type="binary", steps=tuple(draft.steps))
    assert list(recipe.columns("LR")) == ["x_WE", "c_WE"]


def test_the_knobs_bound_the_bands():
    assert len(weights()) == 8
    assert len(weights(coarse_max_bands=3)) == 3
    assert len(weights(coarse_min_share=0.3)) in (2, 3)


def test_a_pinned_direction_wins_over_the_rows():
    assert len(weights({"x": -1})) == 1


@pytest.mark.parametrize(("n_classes", "width"), [(0, 1), (3, 3)])
def test_other_targets_get_evidence_per_slot(n_classes, width):
    binary, other = (draft_of(RAW, n_classes=n, data=ROLES) for n in (2, n_classes))
    plan_scorecard(binary)
    plan_scorecard(other)
    assert len(other.kinds) == width * len(binary.kinds)
