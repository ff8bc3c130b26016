"""What each picture shows. Every function returns pictures by name, and none for no data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.evaluation.curves import Curve
from ml4_assets.evaluation.importance import Effect
from ml4_assets.evaluation.measures import Measures
from ml4_assets.notebook import figure_of
from ml4_assets.report.charts import ALARM, COLOURS, FAINT, Bar, Line, Marks, bar_chart, line_chart

_MOST_BARS, _MOST_EFFECT_BARS = 10, 24


@dataclass(frozen=True)
class Picture:
    title: str
    note: str
    svg: str


Pictures = dict[str, Picture]


def of_measures(measures: Measures) -> Pictures:
    return of_inputs(measures) | of_segments(measures) | of_scores(measures)


def of_scores(measures: Measures) -> Pictures:
    """Draw how good the holdout's scores are."""
    curves = measures.get("curves", {})
    drawn = {
        name: draw(curves[name], measures)
        for name, draw in {
            "roc": _roc,
            "residuals": _residuals,
            "calibration": _calibration,
        }.items()
        if curves.get(name)
    }
    return drawn | ({"thresholds": _thresholds(measures)} if measures.get("thresholds") else {})


def of_inputs(measures: Measures) -> Pictures:
    """Draw which inputs matter, and the effect of each."""
    pictures = {"importance": _importance(measures)} if measures["importance"] else {}
    effects = measures.get("effects", ())
    for number, column in enumerate(dict.fromkeys(effect["column"] for effect in effects), 1):
        own = [effect for effect in effects if effect["column"] == column]
        pictures[f"effect_{number}"] = _effect(own, measures)
    return pictures


def of_segments(measures: Measures) -> Pictures:
    bars = [
        bar
        for found in measures.get("segments", ())
        for bar in (
            Bar(f"{found['segment']} ({found['rows']:,} rows)", found["error"], colour=ALARM),
            Bar("the other rows", found["error_elsewhere"], colour=FAINT),
        )
    ]
    error = "Log loss" if measures["classes"] else "Mean absolute error"
    note = f"{error} on the groups of holdout rows where it is clearly larger than elsewhere."
    return {"segments": Picture("Where it is worst", note, bar_chart(bars))} if bars else {}


def of_pairs(pairs: pd.DataFrame) -> Pictures:
    bars = [
        Bar(
            f"{pair.left_column} × {pair.right_column}",
            pair.score,
            f"{pair.score:.1%}" if pd.isna(pair.features) else f"kept, {pair.score:.1%}",
        )
        for pair in pairs.sort_values("score", ascending=False, kind="stable").itertuples()
    ]
    note = "Each pair's share of what trees gain by splitting on two columns together."
    return {"mined_pairs": _ranking("Mined pairs", note, bars)} if bars else {}


def of_drift(shifts: pd.DataFrame, limit: float, window: str) -> Pictures:
    bars = [
        Bar(name, psi, f"{psi:.3f}, weight {share:.0%}", ALARM if psi > limit and share else FAINT)
        for name, psi, share in shifts[["column_name", "psi", "weight"]].itertuples(index=False)
    ]
    note = f"Each column's stability index against training. Half a bar is the limit, {limit}."
    return {"drift": _ranking(f"Drift in {window}", note, bars, 2 * limit)}


def of_trend(
    name: str,
    title: str,
    note: str,
    table: pd.DataFrame,
    gaps: Mapping[str, Sequence[str]],
    limit: float | None = None,
) -> Pictures:
    """Draw each column of a table whose index holds the windows' first days.

    ``gaps`` has the days of the windows that are `failed`, and of those that are `excluded`.
    """
    if table.isna().all(axis=None):
        return {}
    days = np.array(table.index, dtype="datetime64[D]").tolist()
    lines = [
        Line(str(label), days, values.tolist(), colour)
        for (label, values), colour in zip(table.items(), COLOURS, strict=False)
        if values.notna().any()
    ]
    rules = {
        state: (np.array(gaps.get(state, ()), dtype="datetime64[D]").tolist(), colour)
        for state, colour in {"failed": ALARM, "excluded": FAINT}.items()
    }
    marks = Marks(None if limit is None else (limit, 0), rules)
    return {name: Picture(title, note, line_chart("", "", lines, marks))}


def _ranking(title: str, note: str, bars: list[Bar], full: float | None = None) -> Picture:
    more = f" The first {_MOST_BARS} of {len(bars):,}." if len(bars) > _MOST_BARS else ""
    return Picture(title, note + more, bar_chart(bars[:_MOST_BARS], full))


def _importance(measures: Measures) -> Picture:
    rises = dict(sorted(measures["importance"].items(), key=lambda item: -item[1]))
    clear = measures.get("clear_importance", rises)
    bars = [
        Bar(name, rise) if name in clear else Bar(name, max(rise, 0), "could be chance", FAINT)
        for name, rise in rises.items()
    ]
    loss = "log loss" if measures["classes"] else "RMSE"
    return _ranking("Importance", f"How much {loss} rises when a column is shuffled.", bars)


def _effect(effects: list[Effect], measures: Measures) -> Picture:
    first, several = effects[0], len(effects) > 1
    what = "probability" if measures["classes"] else "prediction"
    of_class = f" of {first['label']}" if measures["classes"] and not several else ""
    note = f"The mean {what}{of_class} if every row had this value."
    colours = [_colour(f"class {effect['label']}", measures) for effect in effects]
    if first["kind"] == "category":
        bars = [
            Bar(f"{level}: {effect['label']}" if several else str(level), mean, colour=colour)
            for position, level in enumerate(first["values"][: _MOST_EFFECT_BARS // len(effects)])
            for effect, colour in zip(effects, colours, strict=True)
            for mean in [effect["predictions"][position]]
        ]
        return Picture(first["column"], note, bar_chart(bars))
    x: list[Any] = first["values"]
    x = np.array(x, dtype="datetime64[s]").tolist() if first["kind"] == "date" else x
    lines = [
        Line(f"class {effect['label']}" if several else "", x, effect["predictions"], colour)
        for effect, colour in zip(effects, colours, strict=True)
    ]
    return Picture(first["column"], note, line_chart("", what, lines))


def _roc(curves: list[Curve], measures: Measures) -> Picture:
    area = figure_of(measures["holdout"]["roc_auc"])
    which = "The classes' mean" if len(measures["classes"]) > 2 else "The"
    svg = line_chart(
        "false positive rate", "true positive rate", _classes(curves, measures), Marks((0, 1))
    )
    return Picture("ROC", f"{which} area is {area}. The dashed line is chance.", svg)


def _calibration(curves: list[Curve], measures: Measures) -> Picture:
    titles = ("stated probability", "observed rate")
    x, y = titles if measures["classes"] else ("mean prediction", "mean label")
    note = "The rows in tenths, by prediction. On the dashed line, the model is right."
    return Picture("Calibration", note, line_chart(x, y, _classes(curves, measures), Marks((0, 1))))


def _residuals(curves: list[Curve], _: Measures) -> Picture:
    lines = [Line(c["label"], c["x"], c["y"], hue) for c, hue in zip(curves, COLOURS, strict=False)]
    note = "The rows in tenths, by prediction. 80% of errors lie within the outer lines."
    svg = line_chart("prediction", "label minus prediction", lines, Marks((0, 0)))
    return Picture("Residuals", note, svg)


def _thresholds(measures: Measures) -> Picture:
    table = pd.DataFrame(measures["thresholds"])
    labels = {
        "precision": "precision: flagged rows that are right",
        "recall": "recall: true cases that are flagged",
        "flagged": "rows flagged",
    }
    lines = [
        Line(label, table["threshold"].tolist(), table[name].tolist(), colour)
        for (name, label), colour in zip(labels.items(), COLOURS[2:], strict=False)
    ]
    marks = Marks(rules={"in use": (table["threshold"][table["in_use"]].tolist(), FAINT)})
    note = f"A row is flagged as {measures['classes'][-1]} from this probability up."
    return Picture("Thresholds", note, line_chart("threshold", "share", lines, marks))


def _classes(curves: list[Curve], measures: Measures) -> list[Line]:
    named = bool(measures["classes"])
    return [
        Line(c["label"] if named else "", c["x"], c["y"], _colour(c["label"], measures))
        for c in curves
    ]


def _colour(label: str, measures: Measures) -> str:
    """Give a class the same colour in every picture, whichever others each one shows."""
    labels = [f"class {name}" for name in measures["classes"]]
    if not 2 < len(labels) <= len(COLOURS):
        labels = [curve["label"] for curve in measures["curves"]["calibration"]]
    return COLOURS[labels.index(label) if label in labels else 0]
