import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml4_assets.evaluation.curves import curves
from ml4_assets.report import plots
from ml4_assets.report.charts import ALARM, COLOURS, Bar, Line, bar_chart, line_chart, tick_labels
from tests.evaluation.scores import scored


def elements(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


def texts(svg):
    return [element.text or "" for element in elements(svg, "text")]


def bars(svg):
    """Return the colour and the length of each bar, after the tracks that they lie on."""
    shapes = [path for path in elements(svg, "path") if "opacity" not in path.get("style")]
    return [
        (found[1], np.ptp([float(x) for x in re.findall(r"[ML] (\S+)", path.get("d"))]))
        for path in shapes
        if (found := re.search(r"fill: (#\w+)", path.get("style")))
    ]


@settings(max_examples=15)
@given(st.text() | st.sampled_from(["</text><script>x</script>", "$a^$ & 'b' \"c\"", "a\nb\0"]))
def test_any_name_stays_text(name):
    wanted = "".join(c for c in name if c.isprintable() and not c.isspace())
    for svg in (bar_chart([Bar(name, 1)]), line_chart("", "", [Line(name, [0], [0])])):
        assert not elements(svg, "script")
        assert wanted in "".join(c for c in "".join(texts(svg)) if c.isprintable() and c != " ")


@pytest.mark.parametrize("stem", ["lifetime_value_" * 6, "過去十二か月間の購入金額" * 4])
def test_long_names_are_shown_whole_in_lines_that_fit(stem):
    shown = texts(bar_chart([Bar(f"{stem}A", 1), Bar(f"{stem}B", 1)]))
    assert "".join(shown) == f"{stem}A1{stem}B1"
    assert max(len(text.encode("gbk")) for text in shown) <= 52


def test_a_card_number_is_masked_before_a_name_is_broken():
    assert "4111" not in "".join(texts(bar_chart([Bar("x" * 30 + " 4111111111111111", 1)])))


@given(st.floats(-1e15, 1e15), st.integers(-6, 14), st.sampled_from([1, 2, 5]))
def test_ticks_are_short_and_distinct(start, power, size):
    step = max(size * 10.0**power, 10.0 ** np.floor(np.log10(abs(start) + 1) - 9))
    labels, _ = tick_labels((round(start / step) + np.arange(5)) * step)
    assert len(set(labels)) == 5
    assert max(map(len, labels)) <= 7


def test_billions_are_abbreviated_and_close_numbers_counted_from_the_first():
    assert tick_labels([0, 5e8, 1e9, 1.5e9]) == (["0", "0.5B", "1B", "1.5B"], "")
    assert tick_labels([1.7e9, 1.7e9 + 20]) == (["0", "20"], "(less 1,700,000,000)")


def test_bars_are_as_long_as_their_values_and_the_rest_are_counted():
    rises = {"a": 4, "b": 1, **{f"c{n}": 0.001 for n in range(10)}}
    measures = {"importance": rises, "clear_importance": ["a", "b"], "classes": []}
    picture = plots.of_inputs(measures)["importance"]
    (_, first), (_, second), *_ = bars(picture.svg)
    assert first == pytest.approx(4 * second)
    assert texts(picture.svg).count("could be chance") == 8
    assert "The first 10 of 12" in picture.note


def test_a_class_keeps_its_colour_when_another_has_no_curve():
    y, classes = np.repeat([1, 2], 20), ["a", "b", "c"]
    found = curves(scored(y, np.eye(3)[y], 3), [f"class {name}" for name in classes])
    pictures = plots.of_scores({"curves": found, "classes": classes, "holdout": {"roc_auc": 1}})
    assert "class a" not in texts(pictures["roc"].svg)
    for picture in pictures.values():
        legend = elements(picture.svg, "text")
        key = legend[texts(picture.svg).index("class c") - 1]
        assert COLOURS[2] in key.get("style")


def test_a_trend_names_its_failed_and_excluded_windows():
    table = pd.DataFrame(
        {"a": [1, None, 3], "c": None}, ["2024-01", "2024-02", "2024-03"], dtype=float
    )
    [picture] = plots.of_trend("t", "", "", table, {"failed": ["2024-02"]}).values()
    assert {"a", "c", "failed", "excluded"} & set(texts(picture.svg)) == {"a", "failed"}
    assert plots.of_trend("t", "", "", table[["c"]], {}) == {}


def test_drift_marks_only_columns_that_moved_and_matter():
    shifts = pd.DataFrame({"column_name": [*"abc"], "psi": [0.5, 0.5, 0.25], "weight": [1, 0, 1]})
    moved, idle, steady = bars(plots.of_drift(shifts, 0.25, "March")["drift"].svg)
    assert moved[0] == ALARM != idle[0] == steady[0]
    assert moved[1] == pytest.approx(2 * steady[1])


def test_pairs_say_which_were_kept():
    pairs = pd.DataFrame(
        {
            "left_column": "a",
            "right_column": ["b", "c"],
            "score": [0.2, 0.7],
            "features": [None, "x"],
        }
    )
    shown = texts(plots.of_pairs(pairs)["mined_pairs"].svg)
    assert shown == ["a × c", "kept, 70.0%", "a × b", "20.0%"]
    assert plots.of_pairs(pairs[:0]) == {}
