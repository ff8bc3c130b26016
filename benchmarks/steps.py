"""CPU time of every step kind, and of out-of-fold target encoding against its peers.

    python -m benchmarks.steps [KIND ...] [--rows N ...]
    python -m benchmarks.steps --peers [--rows N ...]

The steps are the conformance suite's examples, on tables grown from those examples' own cells:
one level per 20 rows, skewed. Sampling steps get 20 columns and a class of 5%.
"""

import argparse
import re
import string
import time
from collections.abc import Callable
from dataclasses import replace

import category_encoders
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from ml4_assets.ingest.columns import Column, Columns, Levels
from ml4_assets.ingest.values import to_levels
from ml4_assets.splits.isolation import INNER_FOLDS, Isolation
from ml4_assets.steps.base import InnerFolds, SamplingStep, Step, TrainingRows
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.target import Target
from tests.steps.examples import Example
from tests.steps.test_conformance import EXAMPLES, labels

ROWS_PER_LEVEL = 20
SCALES = ("size",)
"""Columns whose few levels are their point."""
PEER_LEVELS = (5, 50, 500, 5000, 50_000)


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def skewed_codes(n_levels: int, n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """Draw levels of which a few are common and most are rare."""
    return (n_levels * rng.random(n_rows) ** 3).astype(np.int32)


def variant(value: str, rng: np.random.Generator) -> str:
    """Lengthen the longest word, or else redraw the last digits, keeping the value's shape."""
    if word := max(re.findall(r"[^\W\d]{3,}", value), key=len, default=""):
        return value.replace(word, word + "".join(rng.choice(list(string.ascii_lowercase), 4)), 1)
    if value.isdigit() and len(value) < 5:
        return str(rng.integers(100_000))
    return re.sub(r"\d", lambda _: str(rng.integers(10)), value[::-1], count=6)[::-1]


def grown(name: str, column: Column, n_rows: int, rng: np.random.Generator) -> Column:
    drawn = column[rng.integers(len(column), size=n_rows)]
    if isinstance(drawn, Levels):
        if name in SCALES:
            return drawn
        n_levels = max(n_rows // ROWS_PER_LEVEL, 1)
        values = Levels.of(variant(value, rng) for value in rng.choice(drawn.values, n_levels))
        codes = values.codes[skewed_codes(n_levels, n_rows, rng)]
        return Levels(np.where(drawn.codes < 0, -1, codes), values.values)
    if drawn.dtype.kind == "M":
        return drawn + rng.integers(30 * 86_400, size=n_rows).astype("timedelta64[s]")
    return drawn * rng.lognormal(0, 0.2, n_rows)


def time_sampling(step: SamplingStep, n_rows: int) -> float:
    rng = np.random.default_rng(0)
    y = Target((rng.random(n_rows) < 0.05).astype(float), 2)
    rows = TrainingRows(rng.standard_normal((n_rows, 20), dtype=np.float32), y)
    return seconds(lambda: step.resample(rows))


def time_step(example: Example, n_rows: int) -> tuple[float, float, Step]:
    """Return the seconds to produce the training rows' columns, and to transform those rows."""
    step, rng = replace(example.step), np.random.default_rng(0)
    if isinstance(step, SamplingStep):
        return time_sampling(step, n_rows), 0, step
    cells = {name: grown(name, example.columns[name], n_rows, rng) for name in step.input_names()}
    if step.kind == "clean":
        cells = {name: c.strings() if isinstance(c, Levels) else c for name, c in cells.items()}
    columns, chain = Columns(cells, n_rows), Chain((step,))
    y, inner = labels(step, n_rows), InnerFolds(Isolation(n_rows).inner())
    fit = seconds(lambda: chain.fit_transform(columns, y, inner))
    # A scored batch shares no array with training, so its levels must be looked up.
    batch = columns.updated(
        {
            name: Levels(c.codes, c.values.copy())
            for name, c in cells.items()
            if isinstance(c, Levels)
        }
    )
    return fit, seconds(lambda: chain.transform(batch)), step


def report_steps(kinds: list[str], sizes: list[int]) -> None:
    print(
        "| Kind | Inputs | Outputs | Rows | Fit, s | Transform, s | Degraded |\n" + "|---" * 7 + "|"
    )
    for example in sorted(EXAMPLES, key=lambda example: example.step.kind):
        if kinds and example.step.kind not in kinds:
            continue
        time_step(example, 200)  # pays for imports and reference data
        for n_rows in sizes:
            fit, transform, step = time_step(example, n_rows)
            kind = " ".join(
                [step.kind, *getattr(step, "encoders", ()), getattr(step, "method", "")]
            )
            print(
                f"| {kind.strip()} | {len(step.input_names())} | {len(step.output_names())} | "
                f"{n_rows:,} | {fit:.3f} | {transform:.3f} | {'yes' * bool(step.degradations_)} |",
                flush=True,
            )


def ours(frame: pd.DataFrame, y: pd.Series) -> None:
    columns = Columns({name: to_levels(frame[name].to_numpy()) for name in frame})
    step = TargetEncode(columns=tuple(frame), encoders=("TE",), n_classes=2)
    inner = InnerFolds(Isolation(len(y), strata=y.to_numpy()).inner())
    step.fit_transform(columns, Target(y.to_numpy(dtype=float), 2), inner)


def plain_category_encoders(frame: pd.DataFrame, y: pd.Series) -> None:
    encoded = np.empty(frame.shape)
    for train, valid in KFold(INNER_FOLDS, shuffle=True, random_state=0).split(frame):
        encoder = category_encoders.TargetEncoder().fit(frame.iloc[train], y.iloc[train])
        encoded[valid] = encoder.transform(frame.iloc[valid])
    category_encoders.TargetEncoder().fit(frame, y)


def scikit_learn(frame: pd.DataFrame, y: pd.Series) -> None:
    TargetEncoder(cv=INNER_FOLDS).fit_transform(frame, y)


def report_peers(sizes: list[int]) -> None:
    print("| Rows | Ours, s | category_encoders | scikit-learn |\n" + "|---" * 4 + "|")
    rng = np.random.default_rng(0)
    for n_rows in sizes:
        names = np.array([f"level {i}" for i in range(max(PEER_LEVELS))], dtype=object)
        frame = pd.DataFrame({f"c{k}": names[skewed_codes(k, n_rows, rng)] for k in PEER_LEVELS})
        y = pd.Series(rng.integers(2, size=n_rows))
        spent = []
        for system in (ours, plain_category_encoders, scikit_learn):
            system(frame[:200], y[:200])
            spent.append(seconds(lambda: system(frame, y)))  # noqa: B023
        peers = " | ".join(f"{peer:.2f} s, {peer / spent[0]:.1f}x" for peer in spent[1:])
        print(f"| {n_rows:,} | {spent[0]:.3f} | {peers} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*")
    parser.add_argument("--rows", nargs="+", type=int)
    parser.add_argument("--peers", action="store_true")
    arguments = parser.parse_args()
    if arguments.peers:
        report_peers(arguments.rows or [200_000, 2_000_000])
    else:
        report_steps(arguments.kinds, arguments.rows or [10_000, 1_000_000])


if __name__ == "__main__":
    main()
