"""Every family, through the adapter and the array path."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.archive import pack, unpack
from ml4_assets.columns.frames import frame_columns
from ml4_assets.errors import TrainingError
from ml4_assets.model.scorers import by_slot
from ml4_assets.steps.base import TrainingRows
from ml4_assets.steps.target import Target
from ml4_assets.training.families import family_named
from tests.tables import SMALL, dated, orders, quick

CONSTRAINABLE = ["GBM", "CAT", "XGB", "RF", "XT", "LR"]
FAMILIES = [*CONSTRAINABLE, "KNN", pytest.param("NN", marks=pytest.mark.services)]
pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def fit(frame, family, **sections):
    cfg = quick(training={"models": [family], "hyperparameters": SMALL}).updated(**sections)
    return ml4.fit(frame, cfg)


@pytest.mark.parametrize("problem", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_array_path_gives_autogluons_predictions(family, problem, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    trained, cls = [], type(family_named(family))
    export = cls.scorer
    monkeypatch.setattr(
        cls, "scorer", lambda self, *given: trained.append(given) or export(self, *given)
    )
    model = unpack(pack(fit(orders(400, problem), family)))
    assert not list(tmp_path.iterdir())
    # Neighbours weigh the two columns of noise as much as the two that matter.
    least_auc, least_r2 = (0.65, 0.2) if family == "KNN" else (0.7, 0.3)
    assert model.measures["holdout"].get("roc_auc", 1) > least_auc
    assert model.measures["holdout"].get("r2", 1) > least_r2

    [member] = model.members
    columns = model.engineer(frame_columns(orders(50, problem, seed=1), model.input_names))
    autogluon, task = trained[-1]
    matrix = member.matrix(columns)
    expected = autogluon.predict_proba(autogluon.frame(replace(task.train, matrix=matrix)))
    np.testing.assert_allclose(member.scorer.predict(matrix), by_slot(expected, 50), atol=2e-6)

    if family not in ("KNN", "NN"):
        total, predicted = member.scorer.contributions(matrix).sum(axis=2), by_slot(expected, 50)
        np.testing.assert_allclose(_link(total, family, problem), predicted, atol=1e-5)


def _link(scores, family, problem):
    if problem == "regression":
        return scores
    if problem == "binary" or family in ("RF", "XT"):
        return 1 / (1 + np.exp(-scores))
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_one_level_per_row_scores_chance(family):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"key": np.arange(1_500), "y": rng.integers(2, size=1_500)})
    measures = fit(frame, family, data={"cat_features": ["key"]}).measures
    assert measures["holdout"]["roc_auc"] == pytest.approx(0.5, abs=0.08)
    assert measures["leaderboard"][0]["optimistic_bag_score"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_class_missing_from_early_folds_keeps_its_slot(family):
    frame = dated(orders(500, "multiclass"))
    frame = frame[(frame["y"] != 1) | (frame["day"] > "2024-03-10")]
    model = fit(frame, family, split={"time_column": "day"})
    probabilities = model.predict_proba(frame)
    assert list(probabilities.columns) == [1, 2, 3]
    assert {"city_TE_0", "city_TE_1", "city_TE_2"} <= set(model.transform(frame))
    for label in (1, 3):
        own = frame["y"] == label
        assert probabilities.loc[own, label].mean() > probabilities.loc[~own, label].mean()


@pytest.mark.parametrize("problem", ["binary", "regression"])
@pytest.mark.parametrize("family", CONSTRAINABLE)
def test_a_constrained_column_never_moves_a_prediction_the_wrong_way(family, problem):
    frame = orders(400, problem)
    signs = {"price": -1, "noise": 1}  # against the true trend in price, to tempt the model
    derived = {"add_clustering_encoding": True, "add_power_transform": True, "power_min_skew": 0}
    derived |= {"add_tree_guided_interactions": True}
    model = fit(frame, family, constraints={"monotone": signs}, stateful_fe=derived)
    for name, sign in signs.items():
        sweep = (
            frame.head(10)
            .drop(columns=name)
            .merge(pd.Series(np.linspace(-5, 20, 60), name=name), "cross")
        )
        scores = model.score(sweep).iloc[:, -1].to_numpy().reshape(10, 60)
        assert (sign * np.diff(scores) >= -1e-9).all()


def test_a_model_that_fails_is_an_error():
    with pytest.raises(TrainingError, match="RF could not be trained"):
        fit(orders(200), "RF", training={"hyperparameters": {"RF": [{"criterion": "nonsense"}]}})


@pytest.mark.parametrize("family", ["NN", "TABM"])
def test_a_network_names_its_extra_when_torch_is_absent(monkeypatch, family):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ml4.InputError, match=r"\[nn\]"):
        fit(orders(200), family)


@pytest.mark.parametrize(
    ("family", "objective"),
    [("CAT", {"loss_function": "Poisson"}), ("XGB", {"objective": "count:poisson"})],
)
def test_a_poisson_member_predicts_and_explains_counts(family, objective):
    frame = orders(300, "regression")
    frame["y"] = np.random.default_rng(0).poisson(np.exp(frame["price"] / 6))
    members = {family: [SMALL[family][0] | objective]}
    model = ml4.fit(frame, quick(training={"models": [family], "hyperparameters": members}))
    predicted = model.predict(frame)
    assert predicted.mean() == pytest.approx(frame["y"].mean(), rel=0.1)
    np.testing.assert_allclose(model.reasons(frame, base=True).sum(axis=1), predicted, rtol=1e-4)


@pytest.mark.parametrize(
    ("family", "problem", "params"),
    [
        ("GBM", "regression", {"objective": "quantile", "alpha": 0.9}),
        ("GBM", "regression", {"application": "poisson"}),
        ("GBM", "regression", {"objective": "cross_entropy"}),
        ("GBM", "regression", {"reg_sqrt": True}),
        ("GBM", "regression", {"linear_tree": True}),
        ("GBM", "regression", {"boost": "rf", "linear_start": True}),
        ("GBM", "binary", {"objective": "regression"}),
        ("GBM", "multiclass", {"objective": "multiclassova"}),
        ("XGB", "binary", {"objective": "binary:logitraw"}),
        ("XGB", "regression", {"objective": "reg:logistic"}),
        ("XGB", "regression", {"booster": "gblinear"}),
        ("CAT", "regression", {"loss_function": "RMSEWithUncertainty"}),
        ("CAT", "regression", {"loss_function": "LogLinQuantile:alpha=0.5"}),
        ("CAT", "multiclass", {"objective": "MultiClassOneVsAll"}),
    ],
)
def test_what_would_be_scored_wrongly_is_refused_before_training(
    family, problem, params, monkeypatch
):
    monkeypatch.delattr("ml4_assets.training.bag.workers")
    with pytest.raises(ml4.InputError, match=f"{family} has .*Correct training.hyperparameters"):
        fit(orders(100, problem), family, training={"hyperparameters": {family: [params]}})


FOREST = {"boosting": "rf", "bagging_fraction": 0.5, "bagging_freq": 1}


@pytest.mark.parametrize(
    ("family", "problem", "params"),
    [
        ("GBM", "regression", FOREST),
        ("GBM", "multiclass", FOREST),
        ("GBM", "binary", {"sigmoid": 2}),
        ("GBM", "regression", {"boosting": "dart"}),
        ("XGB", "regression", {"objective": "reg:quantileerror", "quantile_alpha": 0.9}),
        ("CAT", "regression", {"loss_function": "Quantile:alpha=0.9"}),
    ],
)
def test_unusual_boosters_give_the_librarys_numbers_and_reasons_that_add_up(
    family, problem, params
):
    frame = orders(200, problem)
    matrix = frame[["price", "noise"]].to_numpy(np.float32)
    labels = pd.factorize(frame["y"])[0] if problem != "regression" else frame["y"].to_numpy()
    n_classes = {"binary": 2, "multiclass": 3}.get(problem, 0)
    rows = TrainingRows(matrix, Target(labels.astype(float), n_classes))
    loss = "log_loss" if n_classes else "rmse"
    task = ml4.FitTask(rows, None, 10, params, (0, 0), np.zeros(2, bool), loss, 0, 1, None)
    trainer = family_named(family)
    assert trainer.refusal(params, n_classes) is None
    model = trainer.train(task)
    scorer, expected = trainer.scorer(model, task), model.predict_proba(model.frame(rows))
    np.testing.assert_allclose(scorer.predict(matrix), by_slot(expected, 200), atol=2e-6)
    total = scorer.contributions(matrix).sum(axis=2)
    np.testing.assert_allclose(_link(total, family, problem), by_slot(expected, 200), atol=1e-5)
