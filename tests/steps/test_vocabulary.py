from ml4_assets.ingest.columns import Columns, Levels
from ml4_assets.steps.stateless.zip import ZipParser
from ml4_assets.steps.vocabulary import Vocabulary


def test_a_resaved_level_is_found():
    vocabulary = Vocabulary(Levels.of(["O'Hare - West", "98136"]))
    resaved = Levels.of(["O’HARE – WEST", "98,136", "98.136", "98 136", "Midway", None])
    assert list(vocabulary.locate(resaved)) == [0, 1, 1, 1, vocabulary.unseen, vocabulary.missing]


def test_case_counts_where_it_told_training_levels_apart():
    vocabulary = Vocabulary(Levels.of(["aB", "Ab", "cd"]))
    assert list(vocabulary.locate(Levels.of(["Ab", "CD"]))) == [1, vocabulary.unseen]


def test_a_zip_code_survives_thousands_separators():
    parsed = ZipParser(column="zip").fit_transform(Columns({"zip": Levels.of(["98,136"])}))
    assert list(parsed["zip_STATE"].strings()) == ["WA"]
