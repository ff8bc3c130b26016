"""SQL views over the store: a schema for each experiment, and a view for each asset."""

import glob
import json
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import duckdb

from ml4_assets.store.database import Connection, connect, created, identifier, literal, opened
from ml4_assets.store.disk import locked, write_text

STORE = "store"
FILE = "catalogue.duckdb"
SCORES, SCORING_MODELS = "scores", "scoring_models"
MODELS, COMPARISONS, DIFFERING_SETTINGS = "models", "comparisons", "differing_settings"
UNPARTITIONED = (SCORES, SCORING_MODELS, MODELS, COMPARISONS, DIFFERING_SETTINGS)
"""The folders whose files are not named for partitions."""
_LABELS = "labels.json"


def open_views(home: Path) -> Connection:
    """Query the store without opening the catalogue file, which a notebook may have locked."""
    connection = connect()
    _define(connection, _views(home, literal(glob.escape(str(home)))))
    return connection


def describe_labels(
    folder: Path, id_column: str | None, target: str, time: str | None, delay: timedelta
) -> None:
    """Note how an experiment's view `outcomes` finds labels, and when they are final."""
    path = folder / _LABELS
    text = json.dumps(id_column and [id_column, target, time, delay.total_seconds()])
    if text != (path.read_text() if path.exists() else "null"):
        write_text(path, text)
        refresh(folder.parents[1])


def refresh(home: Path) -> None:
    """Rewrite the catalogue file if assets have come or gone. New partitions need no rewrite."""
    with locked(home / STORE / ".catalogue.lock"):
        here = literal(glob.escape(str(home)))
        wanted = json.dumps(sorted(_views(home, here).items()))
        if _defined(home) == wanted:
            return
        # A view cannot ask where its own file is. The default temporary folder lies beside that
        # file, and gives it away: so a home that was moved or copied reads its own store.
        spill = "current_setting('temp_directory')"
        beside = rf"regexp_replace(parse_dirpath({spill}), '[\[*?]', '[\0]', 'g')"
        root = f"CASE WHEN {spill} LIKE '%_{FILE}.tmp' THEN {beside} "
        root += f"WHEN {spill} = '{FILE}.tmp' THEN '.' ELSE {here} END"
        with created(home / FILE) as connection:
            _define(connection, _views(home, root))
            connection.execute("CREATE TABLE home AS SELECT ? AS views", [wanted])


def _views(home: Path, root: str) -> dict[tuple[str, str], str]:
    """Return the query of each view, by schema and name."""
    views = {}
    for path in (home / STORE).glob("[!.]*/[!.]*/"):
        if any(path.glob("*.duckdb")):
            experiment, asset = path.parent.name, path.name
            files = literal(f"/{STORE}/{glob.escape(experiment)}/{glob.escape(asset)}/*.duckdb")
            views[experiment, asset] = (
                f"FROM read_duckdb({root} || {files}, table_name = 'rows', union_by_name = true)"
            )
    for path in (home / STORE).glob(f"[!.]*/{_LABELS}"):
        name, labels = path.parent.name, json.loads(path.read_text())
        scores, rows = views.get((name, SCORES)), views.get((name, "cleaned_frame"))
        if labels and scores and rows:
            views[name, "outcomes"] = _outcomes(scores, rows, *labels)
    for experiment in [schema for schema, view in views if view == MODELS]:
        # A champion that is absent, or from an earlier release, has no such column.
        champion = filter(None, ["SELECT '' AS model_id", views.get((experiment, "champion"))])
        ids = f"SELECT model_id FROM ({' UNION ALL BY NAME '.join(champion)}) WHERE model_id <> ''"
        views[experiment, MODELS] = (
            f"SELECT model_id, model_id IN ({ids}) AS is_champion, * EXCLUDE model_id "
            f"{views[experiment, MODELS]} ORDER BY trained_at DESC"
        )
    return views


def _outcomes(
    scores: str, rows: str, id_column: str, target: str, time: str | None, delay: float
) -> str:
    final = "true"
    if time:
        final = f"epoch(r.{identifier(time)}) + {float(delay)} <= epoch_ms(now()) / 1000"
    # Training takes `Y` and `y` for one class. Its spelling is the one that models predict with.
    label = identifier(target)
    counts = f"SELECT {label} AS label, count(*) AS n FROM r GROUP BY {label}"
    predicted = "label::VARCHAR IN (SELECT prediction::VARCHAR FROM s)"
    spellings = (
        f"SELECT lower(label::VARCHAR) AS folded, first(label ORDER BY {predicted} DESC, n DESC) "
        f"AS label FROM ({counts}) GROUP BY folded"
    )
    return (
        f"WITH s AS NOT MATERIALIZED ({scores}), r AS NOT MATERIALIZED ({rows}) "
        f"SELECT s.*, CASE WHEN {final} THEN c.label END AS label "
        f"FROM s LEFT JOIN r ON r.{identifier(id_column)} = s.row_id "
        f"LEFT JOIN ({spellings}) c ON c.folded = lower(r.{label}::VARCHAR)"
    )


def _defined(home: Path) -> str | None:
    with suppress(duckdb.Error), opened(home / FILE) as connection:
        [(views,)] = connection.execute("FROM home").fetchall()
        return str(views)
    return None


def _define(connection: Connection, views: dict[tuple[str, str], str]) -> None:
    for (experiment, name), query in sorted(views.items()):
        # Bound at each query, so that one damaged file spoils only the view that reads it.
        connection.execute(
            f"CREATE SCHEMA IF NOT EXISTS {identifier(experiment)}; "
            f"CREATE VIEW {identifier(experiment)}.{identifier(name)} WITH (defer_binding) AS "
            + query
        )
