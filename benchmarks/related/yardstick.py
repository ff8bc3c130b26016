"""What a data scientist writes in an afternoon, and the LightGBM that every peer's features get."""

import lightgbm
import numpy as np
import pandas as pd

DAYS, LAST = (7, 30, 90, 365), (3, 10)


def prototype(rows, key, schema, tables, time_column):
    """Count, sum and average every number of each table that holds the key, over fixed windows."""
    features, cutoffs = {}, _seconds(rows[time_column])
    for name, table in schema.items():
        if key not in table["links"]:
            continue
        events = tables[name].sort_values([key, table["time_column"]])
        times = _seconds(events[table["time_column"]])
        stamps, own = events[key].to_numpy() * 2**34 + times, rows[key].to_numpy() * 2**34
        first, end = stamps.searchsorted(own), stamps.searchsorted(own + cutoffs)
        starts = {f"{n}d": stamps.searchsorted(own + cutoffs - n * 86_400) for n in DAYS}
        starts |= {f"last{n}": np.maximum(end - n, first) for n in LAST} | {"all": first}
        gap = np.where(end > first, 0, np.nan)
        features[f"{name}_since_last"] = cutoffs - times[end - 1] + gap
        features[f"{name}_since_first"] = cutoffs - times[first % len(times)] + gap
        features |= {f"{name}_count_{window}": end - start for window, start in starts.items()}
        ids = {table["key"], *table["links"]}
        for column in (c for c in events.select_dtypes("number") if c not in ids):
            values = events[column].to_numpy(float)
            sums, counts = (np.append(0, np.nancumsum(v)) for v in (values, ~np.isnan(values)))
            features[f"{name}_{column}_last"] = values[end - 1] + gap
            for window, start in starts.items():
                total, count = sums[end] - sums[start], counts[end] - counts[start]
                features[f"{name}_{column}_sum_{window}"] = total
                features[f"{name}_{column}_mean_{window}"] = total / np.where(count, count, np.nan)
    return pd.DataFrame(features)


def _seconds(times):
    """Count from 1900, so that no time is negative."""
    return ((times - pd.Timestamp("1900")) // pd.Timedelta(seconds=1)).to_numpy()


def boosted(features, labels, times, metric):
    """Stop on the latest fifth of the labelled rows, refit on all, and predict the other rows."""
    text = features.select_dtypes(exclude="number").columns
    matrix = features.astype(dict.fromkeys(text, "category")).set_axis(
        [f"f{at}" for at in range(features.shape[1])], axis=1
    )
    train, late = matrix[: len(labels)], (times > times.quantile(0.8)).to_numpy()
    objective = {"roc_auc": "binary", "mae": "l1", "rmse": "l2"}[metric]
    params = {"objective": objective, "learning_rate": 0.05, "feature_fraction": 0.5}
    params |= {"max_bin": 63, "num_threads": 1, "verbose": -1}
    early = lightgbm.Dataset(train[~late], labels[~late])
    stopping = [early.create_valid(train[late], labels[late])]
    rounds = lightgbm.train(params | {"early_stopping_round": 30}, early, 500, stopping)
    booster = lightgbm.train(params, lightgbm.Dataset(train, labels), rounds.best_iteration)
    return booster.predict(matrix[len(labels) :])
