"""CPU time of every step kind.

    python -m benchmarks.steps [KIND ...] [--rows N ...]

The steps are the conformance suite's examples, on tables grown from those examples' own cells:
one level per 20 rows, skewed. Sampling steps get 20 columns and a class of 5%.
"""

import argparse
import re
import string
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.markdown import print_table
from benchmarks.tables import skewed_codes
from benchmarks.timing import seconds
from ml4_assets.columns import Column, Columns, Levels
from ml4_assets.splits.isolation import Isolation
from ml4_assets.steps.base import InnerFolds, SamplingStep, Step, TrainingRows
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.target import Target
from ml4_assets.testing import random_labels
from tests.steps.examples import Example
from tests.steps.test_conformance import EXAMPLES

ROWS_PER_LEVEL = 20
SCALES = ("size",)
"""Columns whose few levels are their point."""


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
        codes = values.codes[skewed_codes(n_levels, n_rows, rng, skew=3)]
        return Levels(np.where(drawn.codes < 0, -1, codes), values.values)
    if drawn.dtype.kind == "M":
        return drawn + rng.integers(30 * 86_400, size=n_rows).astype("timedelta64[s]")
    return drawn * rng.lognormal(0, 0.2, n_rows)


def time_sampling(step: SamplingStep, n_rows: int) -> float:
    rng = np.random.default_rng(0)
    y = Target((rng.random(n_rows) < 0.05).astype(float), 2)
    rows = TrainingRows(rng.standard_normal((n_rows, 20), dtype=np.float32), y)
    return seconds(step.resample, rows)


def time_step(example: Example, n_rows: int) -> tuple[float, float, Step]:
    """Return the seconds to produce the training rows' columns, and to transform those rows."""
    step, rng = replace(example.step), np.random.default_rng(0)
    if isinstance(step, SamplingStep):
        return time_sampling(step, n_rows), 0, step
    cells = {name: grown(name, example.columns[name], n_rows, rng) for name in step.input_names()}
    if step.kind == "clean":
        cells = {name: c.strings() if isinstance(c, Levels) else c for name, c in cells.items()}
    columns, chain = Columns(cells, n_rows), Chain((step,))
    y, inner = random_labels(step, n_rows), InnerFolds(Isolation(n_rows).inner())
    fit = seconds(chain.fit_transform, columns, y, inner)
    # A scored batch shares no array with training, so its levels must be looked up.
    batch = columns.updated(
        {
            name: Levels(c.codes, c.values.copy())
            for name, c in cells.items()
            if isinstance(c, Levels)
        }
    )
    return fit, seconds(chain.transform, batch), step


def measure(kinds: list[str], sizes: list[int]) -> Iterator[tuple]:
    for example in sorted(EXAMPLES, key=lambda example: example.step.kind):
        if kinds and example.step.kind not in kinds:
            continue
        time_step(example, 200)  # pays for imports and reference data
        for n_rows in sizes:
            fit, transform, step = time_step(example, n_rows)
            kind = " ".join(
                [step.kind, *getattr(step, "encoders", ()), getattr(step, "method", "")]
            )
            widths = len(step.input_names()), len(step.output_names())
            yield kind.strip(), *widths, n_rows, fit, transform, "yes" * bool(step.degradations_)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*")
    parser.add_argument("--rows", nargs="+", type=int, default=[10_000, 1_000_000])
    arguments = parser.parse_args()
    titles = ("Kind", "Inputs", "Outputs", "Rows", "Fit, s", "Transform, s", "Degraded")
    print_table(titles, measure(arguments.kinds, arguments.rows))


if __name__ == "__main__":
    main()
