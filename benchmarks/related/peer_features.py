"""One peer's features for one task. It runs in the peer's own environment, so imports none of ours.

python peer_features.py PEER TASK_FOLDER DATABASE_FOLDER OUT_FOLDER
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
import psutil


def cpu_seconds():
    """Count the processes that this one started too: getML works in an engine of its own."""
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def featuretools(task, schema, tables, rows, _, **primitives):
    import featuretools as ft

    entities = ft.EntitySet("database")
    for name, table in schema.items():
        key = table["key"]
        entities.add_dataframe(
            tables[name], name, key or "row", make_index=not key, time_index=table["time_column"]
        )
    for name, table in schema.items():
        for column, parent in table["links"].items():
            entities.add_relationship(parent, schema[parent]["key"], name, column)
    [(key, parent)] = task["links"].items()
    features = ft.dfs(
        entityset=entities, target_dataframe_name=parent, features_only=True, **primitives
    )
    cutoffs = pd.DataFrame({"instance_id": rows[key], "time": rows[task["time_column"]]})
    started = cpu_seconds()
    matrix = ft.calculate_feature_matrix(features, entities, cutoffs, include_cutoff_time=False)
    return matrix.reset_index(drop=True), cpu_seconds() - started


def fastprop(task, schema, tables, rows, n_train):
    import getml

    [(key, parent)] = task["links"].items()
    time_column, roles = task["time_column"], getml.data.roles

    def typed(name, frame, time, keys):
        frame = frame.drop(columns=[column for column in keys if column not in (None, key)])
        data = getml.DataFrame.from_pandas(frame.astype({key: str}), name)
        data.set_role(key, roles.join_key)
        data.set_role(time, roles.time_stamp)
        data.set_role([c for c in data.roles.unused_float if c != task["target"]], roles.numerical)
        data.set_role(data.roles.unused_string, roles.categorical)
        return data

    def population(name, frame):
        # getML includes the cutoff itself.
        frame = frame.assign(**{time_column: frame[time_column] - pd.Timedelta(seconds=1)})
        data = typed(name, frame, time_column, [])
        data.set_role(task["target"], roles.target)
        return data

    with tempfile.TemporaryDirectory() as home:
        getml.engine.launch(
            allow_push_notifications=False, launch_browser=False, home_directory=home, quiet=True
        )
        try:
            getml.set_project("benchmark")
            train, every = population("train", rows[:n_train]), population("every", rows)
            model, events = getml.data.DataModel(train.to_placeholder("population")), {}
            for name, table in schema.items():
                if table["links"].get(key) == parent:
                    keys = [table["key"], *table["links"]]
                    events[name] = typed(name, tables[name], table["time_column"], keys)
                    model.add(events[name].to_placeholder(name))
                    stamps = (time_column, table["time_column"])
                    model.population.join(model[name], on=key, time_stamps=stamps)
            loss = "CrossEntropyLoss" if task["problem"] == "binary" else "SquareLoss"
            learner = getml.feature_learning.FastProp(loss_function=loss, num_threads=1)
            pipeline = getml.Pipeline(data_model=model, feature_learners=[learner])
            pipeline.fit(train, events, check=False)
            started = cpu_seconds()
            matrix = pipeline.transform(every, events)
            return pd.DataFrame(matrix).rename(columns=str), cpu_seconds() - started
        finally:
            getml.engine.shutdown()


LEAN = {"agg_primitives": ["count", "sum", "mean", "min", "max", "std"], "trans_primitives": []}
PEERS = {
    "featuretools": featuretools,
    "featuretools_lean": partial(featuretools, **LEAN),
    "fastprop": fastprop,
}


def main(peer, task_folder, database, out):
    task_folder, database, out = Path(task_folder), Path(database), Path(out)
    task = json.loads((task_folder / "task.json").read_text())
    schema = json.loads((database / "schema.json").read_text())
    tables = {name: pd.read_parquet(database / f"{name}.parquet") for name in schema}
    parts = [pd.read_parquet(task_folder / f"{part}.parquet") for part in ("train", "test")]
    rows = pd.concat(parts, ignore_index=True)
    matrix, seconds = PEERS[peer](task, schema, tables, rows, len(parts[0]))
    out.mkdir(parents=True, exist_ok=True)
    labels = matrix.select_dtypes(exclude="number")
    matrix[labels.columns] = labels.astype(str)
    matrix.to_parquet(out / "features.parquet")
    (out / "seconds").write_text(str(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
