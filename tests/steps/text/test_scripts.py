import numpy as np
import pytest

from ml4_assets.columns import Levels
from ml4_assets.planning.roles.text import text_roles
from ml4_assets.steps.text.terms import TfIdf, terms_of

ALIKE_BUT_FOR_MARKS = {
    "Hindi": ("दिल", "दाल"),
    "Bengali": ("কাল", "কিল"),
    "Tamil": ("பால்", "புல்"),
    "Thai": ("ป่า", "ป้า"),
    "Arabic": ("عَلِم", "عُلِم"),
    "Hebrew": ("סֵפֶר", "סַפָּר"),
    "emoji": ("ok 😀", "ok 😡"),
}


@pytest.mark.parametrize("script", ALIKE_BUT_FOR_MARKS)
def test_words_that_differ_in_a_mark_have_different_terms(script):
    bags = terms_of(Levels.of(ALIKE_BUT_FOR_MARKS[script]).values, "words")
    one, other = np.split(bags.columns, bags.starts[1:-1])
    assert set(one) != set(other)


def test_a_word_with_vowel_signs_is_one_term():
    assert len(terms_of(Levels.of(["किताबें"]).values, "words").keys) == 1


@pytest.mark.parametrize(
    ("words", "space"),
    [
        ("दिल दाल मिला मेला पानी किताब", " "),
        ("학교 사람 시간 오늘 내일 친구", " "),
        ("สวัสดี ขอบคุณ อาหาร โรงเรียน", ""),
    ],
)
def test_sentences_in_other_scripts_are_prose(words, space):
    rng = np.random.default_rng(0)
    sentences = [space.join(rng.choice(words.split(), 10)) for _ in range(60)]
    assert text_roles(Levels.of(sentences)) == ["text_domain"]


def test_weights_stored_before_marks_were_kept_go_on_without_them():
    column = Levels.of(["द ल", "ल द", "दिल"])
    tfidf = TfIdf(column[:2], "words", 10)
    assert tfidf.weigh(column[2:])[0].sum() == 0
    del tfidf.keeps_marks
    assert tfidf.weigh(column[2:])[0].sum() > 1
