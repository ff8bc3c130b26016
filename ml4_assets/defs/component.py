"""An experiment as a Dagster component."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field, create_model

from ml4_assets.config import Ml4Config
from ml4_assets.defs.definitions import definitions_of
from ml4_assets.defs.loaded import Loaded

if TYPE_CHECKING:
    _Sections = dg.Model
else:
    _Sections = create_model(
        "Sections", __base__=dg.Model, **dict.fromkeys(Ml4Config.model_fields, (Any, None))
    )


class ExperimentComponent(dg.Component, _Sections, dg.Resolvable):
    """An ml4 experiment, as the component `type: ml4_assets.ExperimentComponent`.

    Parameters
    ----------
    name : str
        The group and key prefix of its assets.
    home : str
        The store's folder, from the project's root.
    **sections
        Those of `Ml4Config`.

    Examples
    --------
    >>> sections = {"source": {"asset": "shop/orders"}, "data": {"target_column": "returned"}}
    >>> ExperimentComponent(name="returns", **sections).home
    'ml4_home'
    """

    name: str = Field(description="The group and key prefix of its assets.")
    home: str = Field("ml4_home", description="The store's folder, from the project's root.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        given = {name: getattr(self, name) for name in Ml4Config.model_fields}
        cfg = Ml4Config().updated(**{name: keys for name, keys in given.items() if keys})
        home = context.project_root / Path(self.home).expanduser()
        loaded = Loaded.of(home.resolve(), self.name, cfg, is_guest=True)
        return definitions_of(replace(loaded, is_component=True))
