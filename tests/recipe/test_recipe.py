import json
import os
import subprocess
import sys

import pytest

import ml4_assets as ml4
from ml4_assets import FeatureRecipe, Leakage, Locus, RecipeStep
from tests.tables import orders


def plan(frame, **sections):
    return ml4.RecipePlanner().plan(frame.drop(columns="y"), frame["y"], ml4.Ml4Config(**sections))


@pytest.fixture(scope="module")
def recipe():
    return plan(orders())


@pytest.mark.parametrize(
    ("leakage", "locus"),
    [
        (Leakage.TARGET_AWARE_STAT, Locus.GLOBAL),
        (Leakage.SAMPLE_ALTERING, Locus.GLOBAL),
        (Leakage.ROW_LOCAL, Locus.FOLD_LOCAL),
        (Leakage.SELECTION_INSTRUMENTAL, Locus.FOLD_LOCAL),
    ],
)
def test_an_illegal_pairing_cannot_be_constructed(leakage, locus):
    with pytest.raises(ValueError, match=f"cannot run {locus.name}"):
        RecipeStep(step_id="a", kind="any", leakage=leakage, locus=locus)


def test_a_recipe_is_frozen_and_round_trips(recipe):
    assert FeatureRecipe.from_json(recipe.to_json()) == recipe
    with pytest.raises(ValueError, match="frozen"):
        recipe.steps = ()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"schema_version": "ml4-recipe/9"}, "format version"),
        ({"schema_version": None}, "format version"),
        ({"dropped_features": ["price"]}, "edited"),
    ],
)
def test_a_foreign_or_edited_recipe_is_refused(recipe, edit, message):
    with pytest.raises(ml4.InputError, match=message):
        FeatureRecipe.from_json(json.dumps(json.loads(recipe.to_json()) | edit))


def test_the_fingerprint_ignores_process_hash_seed_and_column_order(recipe):
    code = (
        "from tests.recipe.test_recipe import *;"
        "print(plan(orders().iloc[:, ::-1], training={'num_cpus': 2}).fingerprint)"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == recipe.fingerprint


def test_the_fingerprint_follows_the_plan_alone(recipe):
    assert plan(orders(), training={"num_bag_folds": 3}).fingerprint == recipe.fingerprint
    assert plan(orders(), target_encoding={"te_smoothing": 9}).fingerprint != recipe.fingerprint
    assert plan(orders().drop(columns="noise")).fingerprint != recipe.fingerprint
    reworded = tuple(step.model_copy(update={"rationale": "?"}) for step in recipe.steps)
    assert recipe.model_copy(update={"steps": reworded}).fingerprint == recipe.fingerprint


def test_provenance_reaches_the_raw_columns(recipe):
    assert recipe.provenance["city_TE"] == ("city",)
    roots = {root for name in recipe.features() for root in recipe.provenance[name]}
    assert roots == {"price", "noise", "city", "store_id"}


def test_explain_groups_steps_by_locus_with_reasons(recipe):
    before, after = recipe.explain().split("FOLD_LOCAL (")
    assert recipe.fingerprint in before
    assert "target_encode" not in before
    assert all(step.rationale in after for step in recipe.fold_local_steps())
