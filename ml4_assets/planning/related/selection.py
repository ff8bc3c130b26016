"""Put the features of related tables among the user's own columns."""

from dataclasses import replace

from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.related.search import search
from ml4_assets.planning.selection import Selection, select
from ml4_assets.recipe import Kind
from ml4_assets.steps.related.database import Database
from ml4_assets.steps.related.lookups import looked_up, narrowed


def select_related(train: Dataset, cfg: Ml4Config, database: Database) -> Selection:
    """Search the tables, and then judge what was found as if the user had declared it."""
    lookups = search(train, cfg, database)
    outputs = [output for step in lookups for output in step.outputs()]
    numbers, categories = (
        [output.name for output in outputs if output.kind is kind]
        for kind in (Kind.NUMBER, Kind.CATEGORY)
    )
    declared = cfg.updated(
        data={
            "num_features": [*cfg.data.num_features, *numbers],
            "cat_features": [*cfg.data.cat_features, *categories],
        }
    )
    selection = select(train.having(looked_up(lookups, train.columns, database)), declared)
    return replace(selection, lookups=narrowed(lookups, selection.survivors))
