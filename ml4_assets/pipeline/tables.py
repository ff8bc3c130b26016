"""The assets that hold an experiment's related tables."""

import hashlib
import re
from dataclasses import dataclass

from ml4_assets.config import Ml4Config
from ml4_assets.pipeline.asset import Asset, Check

TABLE_PREFIX = "table_"
_SETTINGS = (
    "data.time_zones",
    "related.tables",
    "related.links",
    "split.time_column",
    "checks.max_unreadable_share",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class TableAsset(Asset):
    table: str
    job: str = "tables"


def table_assets(cfg: Ml4Config) -> list[TableAsset]:
    """Return an asset for each table, after those that it points to, unless they form a circle."""
    assets: dict[str, TableAsset] = {}
    for name in sorted(cfg.related.tables, key=lambda name: (len(ancestry(cfg, name)), name)):
        table, check = cfg.related.tables[name], "Its key is unique, and its links and times sound."
        location = table.source or cfg.source.sibling_asset(name)
        assets[name] = TableAsset(
            _asset_name(name),
            "A related table, as it was read.",
            table=name,
            inputs=tuple(
                asset for parent, asset in assets.items() if parent in table.links.values()
            ),
            reads=(location,) if location else (),
            settings=_SETTINGS,
            checks=(Check("table_contract", check, blocking=True),),
        )
    return list(assets.values())


def ancestry(cfg: Ml4Config, name: str) -> list[str]:
    """Return a table, and every table that its links lead to."""
    found = [name]
    for known in found:
        found += sorted(set(cfg.related.tables[known].links.values()) - set(found))
    return found


def _asset_name(table: str) -> str:
    """Make a name for a folder, a view and an asset, which no other table's is, in any case."""
    plain = re.sub(r"[^a-z0-9_]+", "_", table.lower())[:50]
    mark = "" if plain == table else f"_{hashlib.sha256(table.encode()).hexdigest()[:6]}"
    return f"{TABLE_PREFIX}{plain}{mark}"
