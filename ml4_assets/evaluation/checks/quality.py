"""Warnings drawn from the measures."""

from typing import Any

from ml4_assets.config import Ml4Config
from ml4_assets.errors import quoted
from ml4_assets.evaluation.measures import Measures
from ml4_assets.evaluation.verdict import Verdict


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
