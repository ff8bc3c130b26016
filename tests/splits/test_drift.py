import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.splits import Isolation
from ml4_assets.splits.drift import drifts


def test_trends_and_seasons_drift_but_short_cycles_and_noise_do_not():
    hours = np.arange(8_000.0)
    noise = np.random.default_rng(0).normal(size=len(hours))
    columns = {
        "trend": hours + 1_000 * noise,
        "season": np.sin(hours / 1_200),
        "hour": hours % 24,
        "noise": noise,
        "sparse": np.where(hours > 6_000, noise, np.nan),
        "empty": noise * np.nan,
    }
    marked = drifts(Columns(columns), Isolation(len(hours), times=hours))
    assert np.array(list(columns))[marked].tolist() == ["trend", "season"]
    assert not drifts(Columns(columns), Isolation(len(hours))).any()
