"""What is said beside a model's score. Reading it imports no ML library."""

from collections.abc import Iterator, Mapping, Sized
from typing import Any

_STRICTER = {
    "new_entities": ("for a new {column!r}", "--group"),
    "distinct_rows": ("for rows with no near copy in training", "--group"),
    "later_rows": ("for rows later in {column!r}", "--time"),
}


def stricter_lines(measures: Mapping[str, Any]) -> Iterator[str]:
    """Word each stricter figure, with the setting that would make it the headline."""
    for kind, figures in (measures.get("stricter") or {}).items():
        name, (which, flag) = headline_metric(measures, figures), _STRICTER[kind]
        column = figures["column"]
        value = repr(column) if column else "a column that names each row's original"
        rough = " from a quick model" if figures["model"] == "probe" else ""
        yield (
            f"Expect {name} {figures[name]:.4g}{rough} {which.format(column=column)}: to make that "
            f"the headline, set {figures['setting']} ({flag}) to {value}"
        )


def headline_metric(measures: Mapping[str, Any], figures: Mapping[str, object]) -> str:
    """Return the experiment's metric, unless these rows do not define it."""
    if (name := measures["eval_metric"]) in figures:
        return str(name)
    return loss_name(bool(measures["classes"]))


def loss_name(classifies: bool) -> str:
    """Name the metric that any rows define."""
    return "log_loss" if classifies else "rmse"


def skill_name(classes: Sized) -> str:
    """Name the metric on which 1 is perfect, whatever the labels' scale."""
    return "roc_auc" if classes else "r2"
