"""What each picture shows. Every function returns SVG text by name, and nothing for no data."""

from collections.abc import Mapping

import pandas as pd

from ml4_assets.evaluation.charts import Axis, Bar, bar_chart, figure_of, line_chart
from ml4_assets.evaluation.curves import Curve
from ml4_assets.evaluation.measures import Measures
from ml4_assets.planning.noise import REPEATS

Pictures = dict[str, str]


def of_measures(measures: Measures) -> Pictures:
    curves, pictures = measures.get("curves", {}), {}
    if importance := measures["importance"]:
        loss = "log loss" if measures["classes"] else "RMSE"
        pictures["importance"] = bar_chart(
            "Importance",
            f"The rise in holdout {loss} when a column is shuffled.",
            [Bar(name, rise) for name, rise in sorted(importance.items(), key=lambda i: -i[1])],
        )
    for name, draw in {"roc": _roc, "residuals": _residuals, "calibration": _calibration}.items():
        if curves.get(name):
            pictures[name] = draw(curves[name], measures)
    return pictures


def of_pairs(pairs: pd.DataFrame) -> Pictures:
    bars = [
        Bar(
            f"{pair.left_column} × {pair.right_column}",
            pair.score,
            f"{pair.score:.1%}" if pd.isna(pair.minted) else f"minted, {pair.score:.1%}",
        )
        for pair in pairs.sort_values("score", ascending=False, kind="stable").itertuples()
    ]
    note = "Each pair's share of what trees gain by splitting on two columns together."
    return {"mined_pairs": bar_chart("Mined pairs", note, bars)} if bars else {}


def of_noise(losses: Mapping[str, int]) -> Pictures:
    bars = [
        Bar(name, n, f"{n} of {REPEATS}", alarming=n == REPEATS)
        for name, n in sorted(losses.items(), key=lambda item: -item[1])
        if n
    ]
    note = "Trials in which a column gained no more than random numbers did."
    return {"noise": bar_chart("No better than noise", note, bars, REPEATS)} if bars else {}


def of_drift(shifts: pd.DataFrame, limit: float, partition: str) -> Pictures:
    bars = [
        Bar(name, psi, f"{psi:.3f}, weight {weight:.0%}", alarming=psi > limit and weight > 0)
        for name, psi, weight in shifts[["column_name", "psi", "weight"]].itertuples(index=False)
    ]
    note = f"Stability index against the training rows. Half a bar is the limit, {limit}."
    return {"drift": bar_chart(f"Drift in {partition}", note, bars, 2 * limit)}


def of_trend(name: str, note: str, table: pd.DataFrame, limit: float | None = None) -> Pictures:
    """Draw each column of a table that has a row for each partition."""
    lines = [
        (str(label), list(values.reset_index(drop=True).dropna().items()))
        for label, values in table.dropna(axis=1, how="all").items()
    ]
    if not lines:
        return {}
    guide = [] if limit is None else [(-0.5, limit), (len(table) - 0.5, limit)]
    values = [value for _, points in [*lines, ("", guide)] for _, value in points]
    x, y = Axis.listing("partition", list(table.index)), Axis.spanning(name, values)
    return {name: line_chart(f"{name} across partitions", note, x, y, lines, guide)}


def _roc(curves: list[Curve], measures: Measures) -> str:
    area = figure_of(measures["holdout"]["roc_auc"])
    which = "The classes' mean" if len(measures["classes"]) > 2 else "The"
    return _curves(
        "ROC",
        f"{which} area on the holdout is {area}. The dashed line is chance.",
        Axis.spanning("false positive rate", [0, 1]),
        Axis.spanning("true positive rate", [0, 1]),
        curves,
    )


def _calibration(curves: list[Curve], measures: Measures) -> str:
    values = [value for curve in curves for value in (*curve["x"], *curve["y"])]
    titles = ("stated probability", "observed rate")
    x, y = titles if measures["classes"] else ("mean prediction", "mean label")
    note = "The holdout in tenths, by prediction. On the dashed line, the model is right."
    return _curves("Calibration", note, Axis.spanning(x, values), Axis.spanning(y, values), curves)


def _residuals(curves: list[Curve], _: Measures) -> str:
    x = Axis.spanning("prediction", curves[0]["x"])
    y = Axis.spanning("label minus prediction", [0, *(v for curve in curves for v in curve["y"])])
    note = "The holdout in tenths, by prediction. 80% of errors lie within the outer lines."
    return _curves("Residuals", note, x, y, curves, slope=0)


def _curves(title: str, note: str, x: Axis, y: Axis, curves: list[Curve], slope: int = 1) -> str:
    lines = [(curve["label"], list(zip(curve["x"], curve["y"], strict=True))) for curve in curves]
    guide = [(end, slope * end) for end in (min(x.ticks), max(x.ticks))]
    return line_chart(title, note, x, y, lines, guide)
