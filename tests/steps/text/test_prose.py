import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from ml4_assets.columns import Columns, Levels
from ml4_assets.splits import Isolation
from ml4_assets.steps.base import InnerFolds
from ml4_assets.steps.target import Target
from ml4_assets.steps.text import terms
from ml4_assets.steps.text.linear import TextLinear
from ml4_assets.steps.text.terms import TfIdf
from ml4_assets.steps.text.topics import Topics

RNG = np.random.default_rng(0)
NOTES = [" ".join(f"w{i}" for i in RNG.integers(60, size=12)) for _ in range(600)]
HAS_W7 = np.array(["w7" in note.split() for note in NOTES], dtype=float)
LINEAR = TextLinear(columns={"note": "words"}, n_classes=2)


def notes(values):
    return Columns({"note": Levels.of(values)})


def matrix(produced):
    return np.column_stack(list(produced.values()))


def library_vectors():
    return TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(NOTES)


def test_weights_agree_with_scikit_learn():
    column = Levels.of(NOTES)
    ours, theirs = TfIdf(column, "words", 10_000).weigh(column)[0], library_vectors()
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)


@pytest.mark.parametrize("scale", [1, 1e30])
def test_the_linear_model_is_a_ridge_regression(scale):
    step = replace(LINEAR, n_classes=0)
    step.fit(notes(NOTES), Target((HAS_W7 + 100) * scale))
    expected = Ridge(step.penalty).fit(library_vectors(), HAS_W7).predict(library_vectors())
    scores = step.transform(notes(NOTES))["note_LINEAR"]
    np.testing.assert_allclose(scores / scale - 100, expected, atol=0.02)


def test_out_of_fold_scores_find_a_word_and_nothing_in_noise():
    def auc(labels):
        inner = InnerFolds(Isolation(len(NOTES)).inner())
        scores = replace(LINEAR).fit_transform(notes(NOTES), Target(labels, 2), inner)
        return roc_auc_score(labels, scores["note_LINEAR"])

    assert auc(HAS_W7) > 0.95
    assert auc(np.random.default_rng(1).permutation(HAS_W7)) == pytest.approx(0.5, abs=0.1)


def test_values_that_no_fitting_row_holds_teach_nothing():
    sliced, alone = replace(LINEAR), replace(LINEAR)
    sliced.fit(notes(NOTES).take(np.arange(100)), Target(HAS_W7[:100], 2))
    alone.fit(notes(NOTES[:100]), Target(HAS_W7[:100], 2))
    scored = notes(NOTES)
    np.testing.assert_array_equal(matrix(sliced.transform(scored)), matrix(alone.transform(scored)))


def test_a_column_is_tokenised_once_and_forgotten_with_it():
    column = Levels.of(NOTES)
    counted = weakref.ref(terms.terms_of(column.values, "words"))
    assert terms.terms_of(column[:10].values, "words") is counted()
    del column
    gc.collect()
    assert counted() is None


@given(
    st.lists(st.text("ab é!好\n", max_size=8), unique=True),
    st.sampled_from(["words", "characters"]),
)
def test_no_term_spans_two_strings(values, unit):
    together = terms.terms_of(Levels.of(values).values, unit)
    for position, value in enumerate(values):
        alone = terms.terms_of(Levels.of([value]).values, unit)
        among = together.take(np.array([position]))
        assert list(among.keys[among.columns]) == list(alone.keys[alone.columns])


def test_long_columns_are_counted_in_chunks_to_the_same_result(monkeypatch):
    whole = terms.terms_of(Levels.of(NOTES).values, "words")
    monkeypatch.setattr(terms, "_CHUNK", 7)
    np.testing.assert_equal(vars(terms.terms_of(Levels.of(NOTES).values, "words")), vars(whole))


def test_topics_ignore_case_width_and_accent_encoding():
    step = Topics(column="note", width=2)
    step.fit(notes(["café noir", "café crème", "thé noir", "thé vert"]))
    topics = matrix(step.transform(notes(["café noir", "CAFE\u0301  ｎoir", "thé", "zzz", None])))
    np.testing.assert_array_equal(topics[0], topics[1])
    assert not np.allclose(topics[0], topics[2])
    np.testing.assert_array_equal(topics[3:], [[0, 0], [np.nan, np.nan]])


def test_text_without_spaces_has_terms():
    step = Topics(column="note", width=2)
    assert matrix(step.fit_transform(notes(["质量很好", "质量很差", "很好看"]))).any()


@pytest.mark.parametrize("unit", ["words", "characters"])
def test_five_one_letter_strings_keep_the_declared_width_with_a_ledger_entry(unit):
    step = Topics(column="note", width=8, unit=unit)
    assert matrix(step.fit_transform(notes("abcde"))).shape == (5, 8)
    (entry,) = step.degradations_
    assert entry.columns == tuple(step.output_names())
    assert "'note'" in entry.cause
