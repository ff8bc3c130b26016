from datetime import timedelta
from itertools import product

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ml4_assets import InputError, Ml4Config
from ml4_assets.config.presets import PRESETS


def test_assignment_is_validated():
    cfg = Ml4Config()
    cfg.target_encoding.target_encoders = ["WE"]
    with pytest.raises(InputError, match="target_encoders"):
        cfg.target_encoding.target_encoders = ["XX"]
    with pytest.raises(InputError, match="typo: no such setting"):
        cfg.data.typo = 1
    assert Ml4Config().target_encoding.target_encoders == ["TE", "CN"]


def test_a_refused_assignment_changes_nothing():
    cfg = Ml4Config(data={"num_features": ["a"]})
    with pytest.raises(InputError, match="'a' cannot be more than one"):
        cfg.data.cat_features = ["a"]
    assert cfg.data.cat_features == []


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        (
            {"data": {"target": "y"}},
            "data.target: no such setting .did you mean data.target_column",
        ),
        ({"data": {"time_column": "t"}}, "did you mean split.time_column"),
        ({"target_column": "y"}, "did you mean data.target_column"),
        ({"trainig": {}}, "did you mean training"),
        ({"training": {"seed": "x"}}, "training.seed: Input should be a valid integer"),
        ({"data": {"time_zones": {"t": "Paris"}}}, "data.time_zones.t: write a name"),
        ({"data": "y"}, "data: "),
    ],
)
def test_a_bad_config_raises_our_error_with_the_near_match(sections, message):
    with pytest.raises(InputError, match=message):
        Ml4Config(**sections)


@pytest.mark.parametrize("name", PRESETS)
def test_yaml_round_trips(name):
    data = {"target_column": "no: #1", "cat_features": ["017", "yes"], "positive_class": "no"}
    cfg = Ml4Config.preset(name, data=data, split={"label_delay": "36 hours"})
    assert Ml4Config.from_yaml(cfg.to_yaml()) == cfg
    assert cfg.split.label_delay == timedelta(hours=36)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: {targt: y}", "data.targt: no such setting"),
        ("split: {label_delay: 30}", "with its unit"),
        ("data: {num_features: [a], cat_features: [a]}", "'a' cannot be more than one"),
        ("data: {drop_columns: [a]}\ndata: {}", "'data' comes a second time in line 2"),
        ("data: [", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        Ml4Config.from_yaml(text)


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(InputError, match="real_time"):
        Ml4Config.preset("fast")


@given(st.timedeltas(timedelta(0), timedelta(days=999)))
@example(timedelta(seconds=1_234_567))
def test_any_duration_is_written_so_that_it_reads_back(delay):
    cfg = Ml4Config(split={"label_delay": delay})
    assert Ml4Config.from_yaml(cfg.to_yaml()) == cfg


def test_a_preset_replaces_the_one_before_and_keeps_the_users_own_settings():
    own = {"training": {"seed": 3, "num_bag_folds": 7}}
    for first, second in product(PRESETS, repeat=2):
        switched = Ml4Config.preset(first, **own).with_preset(second)
        assert switched == Ml4Config(**own).updated(**PRESETS[second])


@pytest.mark.parametrize(
    "own",
    [
        {"temporal": {"enabled": False}},
        {"training": {"models": ["LR"]}},
        {"training": {"models": ["GBM"]}},
    ],
)
def test_a_setting_that_some_preset_shares_is_still_the_users_own(own):
    kept = Ml4Config(**own).with_preset("high_accuracy")
    assert kept == Ml4Config.preset("high_accuracy", **own)


def test_codes_and_offsets_in_yaml_stay_as_they_are_written():
    cfg = Ml4Config.from_yaml(
        "encoding: {ordinal_orders: {a: [07, 08, 010]}}\ndata: {time_zones: {t: +10:00}}"
    )
    assert cfg.encoding.ordinal_orders == {"a": ["07", "08", "010"]}
    assert cfg.data.time_zones == {"t": "+10:00"}
    assert Ml4Config.from_yaml(cfg.to_yaml()) == cfg


@pytest.mark.parametrize("name", ["1.10", "2024_01", "0x1F", "+1", ".5", "1.0e+3", "3."])
def test_a_name_that_looks_like_a_number_stays_as_it_is_written(name):
    cfg = Ml4Config.from_yaml(f"data: {{id_column: {name}, date_formats: {{{name}: unix}}}}")
    assert [cfg.data.id_column, *cfg.data.date_formats] == [name, name]
    assert cfg.with_setting(f"data.drop_columns=[{name}]").data.drop_columns == [name]
    assert Ml4Config.from_yaml(cfg.to_yaml()) == cfg


def test_a_number_is_a_plain_one_however_it_is_written():
    cfg = Ml4Config.from_yaml(
        "training: {coverage: 0.80, seed: 1_000, hyperparameters: {GBM: [{a: 0.10, b: 1_000}]}}\n"
        "constraints: {monotone: {x: +1}}"
    )
    training, signs = cfg.training, cfg.constraints.monotone
    numbers = [training.coverage, training.seed, *training.hyperparameters["GBM"][0].values()]
    assert [*map(str, numbers), str(signs["x"])] == ["0.8", "1000", "0.1", "1000", "1"]
