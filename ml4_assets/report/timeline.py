"""An experiment's checks and figures, window by window, with no window left out."""

from dataclasses import dataclass

import pandas as pd

from ml4_assets.operations.experiment import CLEANED, MEASURES, RAW, Experiment
from ml4_assets.report import plots
from ml4_assets.report.pictures import drift_of
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import Finding


@dataclass(frozen=True)
class Checked:
    file: AssetFile
    finding: Finding

    @property
    def state(self) -> str:
        if self.finding.failed:
            return "blocked" if self.finding.blocks else "failed"
        return "passed" if self.finding.passed else "not run"


@dataclass(frozen=True)
class Window:
    key: str
    state: str
    """`failed`, `excluded`, `no rows` or `not built`, or empty for a window like any other."""
    causes: tuple[str, ...]
    """The checks that failed in it, whether they block or not."""
    holdout: float | None
    forward: float | None
    scored_by: str | None
    n_rows: int | None
    drift: float | None


def all_checks(experiment: Experiment) -> list[Checked]:
    """Gather the newest verdicts, those on assets that were refused included."""
    return [
        Checked(file, finding)
        for asset in experiment.assets
        for file in experiment.judged(asset)
        if (verdicts := file.verdicts())
        for finding in verdicts.findings
    ]


def windows(experiment: Experiment, checks: list[Checked], metric: str) -> list[Window]:
    """Describe every window up to the last that anything was tried on."""
    tried = {check.file.partition for check in checks} - {WHOLE}
    if not (experiment.data_windows and tried):
        return []
    failures: dict[str, list[Checked]] = {}
    for check in checks:
        if check.finding.failed:
            failures.setdefault(check.file.partition, []).append(check)
    keys = sorted({*experiment.data_windows.up_to(max(tried)), *tried})
    return [_window(experiment, key, failures.get(key, []), metric) for key in keys]


def trends(experiment: Experiment, timeline: list[Window], metric: str) -> plots.Pictures:
    if not timeline:
        return {}
    table, limit = pd.DataFrame(timeline).set_index("key"), experiment.cfg.checks.max_drift
    gaps = {str(state): list(keys) for state, keys in table.groupby("state").groups.items()}
    scores, drift = table[["holdout", "forward"]].astype(float), table[["drift"]].astype(float)
    note = "Holdout: the window's own model. Forward: an earlier model, on the window's rows."
    pictures = plots.of_trend("scores", f"{metric} over time", note, scores, gaps)
    note = "The stability index, weighted by importance. The dashed line is the limit."
    pictures |= plots.of_trend("drifts", "Drift over time", note, drift, gaps, limit)
    for file, newest in experiment.built(experiment.forward):
        return pictures | drift_of(file.partition, newest, experiment.cfg)
    return pictures


def _window(experiment: Experiment, key: str, failures: list[Checked], metric: str) -> Window:
    rows, measured, scored = (
        experiment.file(asset, key).usable() for asset in (CLEANED, MEASURES, experiment.forward)
    )
    facts = {**(measured.facts if measured else {}), **(scored.facts if scored else {})}
    if experiment.excludes(key):
        state, facts = "excluded", {}
    elif blocked := {check.file.asset for check in failures if check.finding.blocks}:
        # What was built from the window's earlier rows says nothing of those that failed.
        state, facts = "failed", {} if blocked & {RAW, CLEANED} else facts
    else:
        state = "" if facts or (rows and rows.n_rows) else "no rows" if rows else "not built"
    return Window(
        key=key,
        state=state,
        causes=tuple(dict.fromkeys(check.finding.name for check in failures)),
        holdout=facts.get(f"holdout.{metric}"),
        forward=facts.get(f"forward.{metric}"),
        scored_by=facts.get("model"),
        n_rows=facts.get("forward.n_rows"),
        drift=facts.get("drift"),
    )
