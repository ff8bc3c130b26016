"""A model file's related tables, which are Parquet files in a folder `tables` beside it."""

from pathlib import Path
from urllib.parse import quote

import pandas as pd

from ml4_assets.errors import InputError
from ml4_assets.model import Model, load
from ml4_assets.steps.related.lookups import Lookup

FOLDER = "tables"


def load_with_tables(path: Path) -> Model:
    if not (model := load(path)).tables_needed:
        return model
    return model.with_tables({name: _read(name, path) for name in model.tables_needed})


def save_with_tables(model: Model, path: Path) -> None:
    """Write the model, and the tables that it was given as they are now."""
    model.save(path)
    for name in model.tables_needed:
        database = next(step.database for step in model.chain.steps if isinstance(step, Lookup))
        (path.parent / FOLDER).mkdir(exist_ok=True)
        database.frame(name).to_parquet(_file(name, path), index=False)


def _read(name: str, path: Path) -> pd.DataFrame:
    file = _file(name, path)
    try:
        return pd.read_parquet(file)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model reads the table {name!r} from {file}, which is missing or is not Parquet. "
            "Write the table there, as `ml4 export` does for an experiment."
        ) from error


def _file(name: str, path: Path) -> Path:
    return path.parent / FOLDER / f"{quote(name, safe=' ')}.parquet"
