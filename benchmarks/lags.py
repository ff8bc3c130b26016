"""Time per-entity look-backs against pandas' groupby, and check that both agree."""

import argparse
import time

import numpy as np
import pandas as pd

from ml4_assets.ingest.columns import Columns, Levels
from ml4_assets.steps.history.temporal_lags import TemporalLags

STEP = TemporalLags(time="when", entity="card", features=("amount",))
REPEATS = 3


def payments(n_rows: int, n_entities: int, shuffled: bool) -> Columns:
    rng = np.random.default_rng(0)
    seconds = rng.permutation(n_rows) if shuffled else np.arange(n_rows)
    cards = np.array([f"c{number}" for number in range(n_entities)], dtype=object)
    return Columns(
        {
            "card": Levels(rng.integers(n_entities, size=n_rows), cards),
            "when": np.datetime64("2025-01-01", "us") + seconds.astype("timedelta64[s]"),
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


def least_time(function, argument):
    spent = []
    for _ in range(REPEATS):
        started = time.process_time()
        result = function(argument)
        spent.append(time.process_time() - started)
    return min(spent), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 1_000_000])
    for n_rows in parser.parse_args().rows:
        for shuffled in (False, True):
            columns = payments(n_rows, max(n_rows // 20, 1), shuffled)
            ours, produced = least_time(STEP.fit_transform, columns)
            theirs, expected = least_time(with_pandas, columns.to_frame())
            for name, values in produced.items():
                np.testing.assert_allclose(values, expected[name], atol=1e-6, err_msg=name)
            print(
                f"{n_rows:>9,} rows {'shuffled' if shuffled else 'in order'}: ml4 {ours:.4f} s, "
                f"pandas {theirs:.4f} s, {theirs / ours:.1f} times as fast"
            )


if __name__ == "__main__":
    main()
