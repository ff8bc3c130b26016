"""The rows of a question as a source, and the tables that it leaves to be found."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ml4_assets.config import Ml4Config
from ml4_assets.config.related import RelatedTable
from ml4_assets.errors import InputError, Ml4Warning, near_matches, quoted
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.opening import source_of
from ml4_assets.operations.source.tables import (
    Tables,
    copied_tables,
    copy_tables,
    copy_versions,
    read_table,
)
from ml4_assets.sources.blocks import Block
from ml4_assets.sources.databases.engine import TableInfo
from ml4_assets.sources.frames import InMemory
from ml4_assets.sources.opening import list_tables
from ml4_assets.sources.source import Cut, Source, Wanted, stamp_of

MAX_TABLES = 40


@dataclass(frozen=True, eq=False)
class QuestionRows:
    """Made from the store's copies of the tables, so that rows and features see the same events."""

    experiment: Experiment
    name: str = "the question"

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        from ml4_assets.planning.related.question import Question
        from ml4_assets.steps.related.database import Database

        rows = Question(self.experiment.cfg, Database(copied_tables(self.experiment))).rows()
        return InMemory(rows, self.name).blocks(wanted)

    def stamp(self) -> str:
        cfg = self.experiment.cfg
        return stamp_of(
            copy_versions(self.experiment, cfg.related.tables), cfg.question, cfg.related
        )

    def changed_at(self) -> float:
        return 0

    def parts(self, cut: Cut | None, apart: bool) -> list["QuestionRows"]:
        return [self]


def rows_source(experiment: Experiment) -> Source:
    """Open the rows to learn from. A question's come from the tables as they were last copied."""
    return QuestionRows(experiment) if experiment.cfg.question.is_asked else source_of(experiment)


def asked(experiment: Experiment) -> Ml4Config:
    """Return the config with all that its question implies, having copied the tables."""
    from ml4_assets.planning.related.question import posed

    cfg = experiment.cfg
    if not cfg.question.is_asked:
        return cfg
    if not cfg.related.tables:
        cfg = cfg.updated(related={"tables": _proposed(experiment)})
    copy_tables(Experiment(experiment.home, experiment.name, posed(cfg)), cfg.related.tables)
    return posed(cfg)


def _proposed(experiment: Experiment) -> dict[str, RelatedTable]:
    """Describe the tables that are joined to the question's, and warn of every doubt."""
    from ml4_assets.planning.related.proposal import propose

    source, entities = experiment.cfg.source, str(experiment.cfg.question.for_each)
    catalogue = list_tables(source, experiment.home)
    if entities not in catalogue:
        raise InputError(
            f"{source} has no table {entities!r}. It has {quoted(catalogue)}. Name one of them "
            f"with --for-each. {near_matches([entities], catalogue)}".strip()
        )
    if len(catalogue) > MAX_TABLES:
        raise InputError(
            f"{source} has {len(catalogue):,} tables, and at most {MAX_TABLES} are searched. "
            "List those that matter under related.tables in the experiment's YAML file."
        )
    frames = Tables(dict.fromkeys(catalogue, partial(read_table, experiment)))
    proposal = propose(
        frames, {name: _declared(info, catalogue) for name, info in catalogue.items()}
    )
    for doubt in proposal.doubts:
        warnings.warn(doubt, Ml4Warning, stacklevel=1)
    joined, links = [entities], {name: t.links.values() for name, t in proposal.tables.items()}
    for known in joined:
        near = {name for name in links if known in links[name] or name in links.get(known, ())}
        joined += sorted(near - set(joined))
    return {name: table for name, table in proposal.tables.items() if name in joined}


def _declared(table: TableInfo, catalogue: dict[str, TableInfo]) -> RelatedTable:
    """Take the key and the links that a database declares, where each is a single column."""
    return RelatedTable(
        key=table.primary_key[0] if len(table.primary_key) == 1 else None,
        links={
            link.columns[0]: link.table
            for link in table.foreign_keys
            if len(link.columns) == 1
            and link.table in catalogue
            and link.referred == catalogue[link.table].primary_key
        },
    )
