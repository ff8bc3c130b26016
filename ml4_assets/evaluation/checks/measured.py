"""What the measures say: whether to believe the score, and what fell short on the way."""

from typing import Any

from ml4_assets.config import Ml4Config
from ml4_assets.errors import quoted
from ml4_assets.evaluation.headline import headline_metric, skill_name, stricter_lines
from ml4_assets.evaluation.measures import Measures
from ml4_assets.evaluation.structure.stricter import MIN_ROWS
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model.metrics import METRICS


def beats_baseline(measures: Measures) -> Verdict:
    name = headline_metric(measures, measures["holdout"])
    score, naive = measures["holdout"][name], measures["baseline"][name]
    message = f"Holdout {name} is {score:.4g}, against {naive:.4g} for a constant prediction."
    remedy = "The columns say little about the target: add informative ones, or more rows."
    if not (score > naive if METRICS[name].higher_is_better else score < naive):
        return Verdict("beats_baseline", False, f"{message} {remedy}")
    if not measures["surely_beats_baseline"]:
        luck = f"On {measures['holdout']['n_rows']:,} rows that could be chance."
        return Verdict("beats_baseline", False, f"{message} {luck} {remedy}")
    return Verdict("beats_baseline", True, f"{message} That is more than chance.")


def plausible_score(measures: Measures, cfg: Ml4Config) -> Verdict:
    name, columns = skill_name(measures["classes"]), measures["near_perfect_columns"]
    if name not in measures["holdout"]:
        return Verdict.not_run("plausible_score", "The holdout's labels are all alike.")
    message = f"Holdout {name} is {measures['holdout'][name]:.4g}"
    if columns is None:
        return Verdict("plausible_score", True, f"{message}, which is short of perfect.")
    if columns and set(columns) <= set(cfg.checks.allow_leaks):
        return Verdict("plausible_score", True, f"{message}, from columns in checks.allow_leaks.")
    source = f"It takes only {quoted(columns)}" if columns else "No dozen columns give it alone"
    message += (
        f", which is all but perfect. {source}. Add what is not known before the label to "
        "data.drop_columns (--drop), and what is to checks.allow_leaks."
    )
    return Verdict("plausible_score", False, message, tuple(columns))


def independent_rows(measures: Measures) -> Verdict:
    if (found := measures["stricter"]) is None:
        reason = f"It takes {MIN_ROWS} labelled rows, and no split.holdout_column."
        return Verdict.not_run("independent_rows", reason)
    if not found:
        message = "No undeclared entity, copy or time order was found to flatter the score."
        return Verdict("independent_rows", True, message)
    name = headline_metric(measures, measures["holdout"])
    lines = " ".join(f"{line}." for line in stricter_lines(measures))
    score = measures["holdout"][name]
    message = f"Holdout {name} is {score:.4g} for rows close to the training rows. {lines}"
    columns = tuple(figures["column"] for figures in found.values() if figures["column"])
    return Verdict("independent_rows", False, message, columns)


def no_degradation(measures: Measures) -> Verdict:
    entries = measures["degradations"]
    if not entries:
        return Verdict("no_degradation", True, "Every step ran as specified.")
    sentences = []
    if own := [entry for entry in entries if not entry.get("tuning_only")]:
        sentences.append(f"{len(_columns(own))} engineered columns fall short. {_causes(own)}.")
    if tuning := [entry for entry in entries if entry.get("tuning_only")]:
        sentences.append(f"Only in tuning folds, not in the model itself: {_causes(tuning)}.")
    return Verdict("no_degradation", False, " ".join(sentences), _columns(entries))


def _columns(entries: list[dict[str, Any]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for entry in entries for name in entry["columns"]))


def _causes(entries: list[dict[str, Any]]) -> str:
    return "; ".join(f"{e['kind']}: {e['cause']} ({quoted(e['columns'])})" for e in entries)


def prune_cost(measures: Measures, cfg: Ml4Config) -> Verdict:
    block = measures["feature_engineering"]
    findings, costly, unmeasured = [], list[str](), False
    for which, dropped, probe in (
        ("declared", block["dropped_features"], block["selection_probe"]),
        ("engineered", block["dropped_engineered_features"], block["engineered_selection_probe"]),
    ):
        if probe and probe["reverted"]:
            findings.append(f"The {which} prune was undone.")
        elif probe:
            findings.append(f"The {which} prune cost {probe['relative_loss']:.1%} of the skill.")
            costly += dropped if probe["relative_loss"] > cfg.checks.max_prune_cost else []
        elif dropped:
            unmeasured = True
    if costly:
        findings.append("To undo such prunes, lower feature_selection.fs_revert_margin.")
    if unmeasured:
        findings.append("Some columns were dropped without a probe.")
    message = " ".join(findings) or "Nothing was pruned."
    return Verdict("prune_cost", not costly, message, tuple(costly))
