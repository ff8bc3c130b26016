"""Time per-entity look-backs against pandas' groupby, and check that both agree."""

import argparse
from functools import partial
from itertools import product, starmap

import numpy as np
import pandas as pd

from benchmarks.markdown import print_table
from benchmarks.timing import least, seconds
from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.history.temporal_lags import TemporalLags

STEP = TemporalLags(time="when", entity="card", features=("amount",))


def payments(n_rows: int, n_entities: int, shuffled: bool) -> Columns:
    rng = np.random.default_rng(0)
    offsets = rng.permutation(n_rows) if shuffled else np.arange(n_rows)
    cards = np.array([f"c{number}" for number in range(n_entities)], dtype=object)
    return Columns(
        {
            "card": Levels(rng.integers(n_entities, size=n_rows), cards),
            "when": np.datetime64("2025-01-01", "us") + offsets.astype("timedelta64[s]"),
            "amount": rng.lognormal(size=n_rows),
        }
    )


def with_pandas(frame: pd.DataFrame) -> pd.DataFrame:
    """Compute the same columns, in the input's order."""
    ordered = frame.sort_values("when")
    cards = ordered.groupby("card", observed=True, sort=False)
    lags = {f"LAG_{steps}": cards["amount"].shift(steps) for steps in STEP.lags}
    earlier = lags["LAG_1"].groupby(ordered["card"], observed=True, sort=False)
    (window,) = STEP.windows
    rolling = earlier.rolling(window, min_periods=1)
    summaries = {
        "EWMA": earlier.ewm(alpha=STEP.alpha, adjust=False).mean(),
        **{f"{s.upper()}_{window}": getattr(rolling, s)() for s in ("mean", "std", "min", "max")},
    }
    parts = {**lags, "DIFF": ordered["amount"] - lags["LAG_1"]}
    parts |= {name: values.droplevel(0) for name, values in summaries.items()}
    columns = {f"amount_BY_card_{name}": values for name, values in parts.items()}
    columns["card_ROWS"] = cards.cumcount()
    columns["card_SECONDS_SINCE"] = cards["when"].diff().dt.total_seconds()
    return pd.DataFrame(columns, index=frame.index)


def measure(n_rows: int, shuffled: bool) -> tuple:
    columns = payments(n_rows, max(n_rows // 20, 1), shuffled)
    frame = columns.to_frame()
    expected = with_pandas(frame)
    for name, values in STEP.fit_transform(columns).items():
        np.testing.assert_allclose(values, expected[name], atol=1e-6, err_msg=name)
    ours, theirs = least(
        partial(seconds, STEP.fit_transform, columns), partial(seconds, with_pandas, frame)
    )
    return n_rows, "shuffled" if shuffled else "in order", ours, theirs, theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 1_000_000])
    cases = product(parser.parse_args().rows, (False, True))
    print_table(("Rows", "Order", "Ours, s", "pandas, s", "Speed-up"), starmap(measure, cases))


if __name__ == "__main__":
    main()
