import string

import numpy as np
import pytest

from ml4_assets.archive import pack, unpack
from ml4_assets.columns import Columns, Levels
from ml4_assets.columns.arrays import Level
from ml4_assets.steps.stateless.zip import ZipParser
from ml4_assets.steps.vocabulary import Vocabulary


def test_a_resaved_level_is_found():
    vocabulary = Vocabulary(Levels.of(["O'Hare - West", "98136"]))
    resaved = Levels.of(["O’HARE – WEST", "98,136", "98.136", "98 136", "Midway", None])
    assert list(vocabulary.locate(resaved)) == [0, 1, 1, 1, vocabulary.unseen, vocabulary.missing]


def test_case_counts_where_it_told_training_levels_apart():
    vocabulary = Vocabulary(Levels.of(["aB", "Ab", "cd"]))
    assert list(vocabulary.locate(Levels.of(["Ab", "CD"]))) == [1, vocabulary.unseen]


def test_a_word_recased_in_some_training_rows_is_one_level():
    column = Levels.of(["OSLO", "Oslo", "Oslo", "oslo", "Rome", None, "mA", "MA", "Bern", "Riga"])
    vocabulary = Vocabulary(column)
    assert list(vocabulary.keys) == ["Oslo", "Rome", "mA", "MA", "Bern", "Riga"]
    expected = [0, 0, 0, 0, 1, vocabulary.missing, 2, 3, 4, 5]
    assert list(vocabulary.locate(column)) == expected
    assert list(unpack(pack(vocabulary)).locate(column)) == expected


def test_the_usual_spelling_is_learned_from_the_given_rows_alone():
    column = Levels.of(["OSLO", "Oslo", "Oslo"])
    assert list(Vocabulary(column[:1]).keys) == ["OSLO"]


@pytest.mark.parametrize("length", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("alphabet", [string.ascii_letters, string.ascii_letters + string.digits])
def test_identifiers_that_differ_only_by_case_stay_apart(length, alphabet):
    drawn = np.random.default_rng(0).choice(list(alphabet), (500, length))
    column = Levels.of([*map("".join, drawn), "q" * length, "Q" * length])
    assert list(Vocabulary(column).keys) == list(column.values)


def test_a_vocabulary_archived_without_aliases_still_locates():
    vocabulary = Vocabulary(Levels.of(["Oslo", "Rome"]))
    del vocabulary.aliases
    assert list(unpack(pack(vocabulary)).locate(Levels.of(["ROME", "Oslo"]))) == [1, 0]


def test_a_zip_code_survives_thousands_separators():
    parsed = ZipParser(column="zip").fit_transform(Columns({"zip": Levels.of(["98,136"])}))
    assert list(parsed["zip_STATE"].strings()) == ["WA"]


@pytest.mark.parametrize("keys", [["Day", "1,017"], ["Day", "1017"], ["DÉ", "day", "1 017"]])
def test_a_lone_level_is_found_as_in_a_batch(keys):
    vocabulary, asked = Vocabulary(Levels.of(keys)), ["DAY", "1.017", "1017", "night", None]
    found = [vocabulary.position(Level(level).first) for level in asked]
    assert found == list(vocabulary.locate(Levels.of(asked)))
    assert found[1:] == [len(keys) - 1] * 2 + [vocabulary.unseen, vocabulary.missing]
