"""Try many features of related tables on a sample of the training rows, and keep those that pay."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.related.candidates import EVENTS, Candidates
from ml4_assets.planning.related.paths import Paths
from ml4_assets.planning.related.ranking import Feature, Ranker
from ml4_assets.planning.related.schema import Schema
from ml4_assets.planning.selection import Selection, select
from ml4_assets.recipe import Kind
from ml4_assets.steps.related.database import Database
from ml4_assets.steps.related.events import EventSummary
from ml4_assets.steps.related.lookups import Lookup, looked_up, narrowed
from ml4_assets.steps.related.terms import Term
from ml4_assets.steps.timeline import SECOND, clock

_TERMS_PER_PASS = 250
_BEST_SUBJECTS = 20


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


def search(train: Dataset, cfg: Ml4Config, database: Database) -> tuple[Lookup, ...]:
    """Return the steps that compute the chosen features, and the keys that those need."""
    data, time = train.sample(cfg.feature_selection.fs_sample_rows), cfg.split.time_column
    until = float(clock(train.columns[time]).max()) if time else np.inf
    schema = Schema(cfg, database, until)
    paths = Paths(schema, data.columns)
    steps: list[Lookup] = [*paths.events, *paths.parents]
    candidates = [Candidates.of(step, schema, paths.rows) for step in paths.events]

    def computed(terms: Mapping[int, Mapping[Term, Term]]) -> Iterator[Feature]:
        """Yield the parents' columns, and each path's terms, which come with their subjects."""
        for path, subjects in terms.items():
            step, listed = steps[path], iter(subjects)
            if not isinstance(step, EventSummary):
                found = step.reading(database).transform(paths.rows)
                yield from (Feature(name, values, path) for name, values in found.items())
                continue
            while some := tuple(islice(listed, _TERMS_PER_PASS)):
                found = replace(step, terms=some).reading(database).transform(paths.rows)
                for term, (name, values) in zip(some, found.items(), strict=True):
                    yield Feature(name, values, path, term, subjects[term])

    ranker = Ranker(data, cfg)
    few = {p: {t: s for s in c.subjects for t in c.few(s)} for p, c in enumerate(candidates)}
    gains = ranker.paying(computed({path: few.get(path, {}) for path in range(len(steps))}))
    worth: dict[tuple[int, Term], float] = defaultdict(float)
    for feature, gain in gains.items():
        if feature.subject:
            worth[feature.path, feature.subject] += gain
    best = sorted(worth, key=lambda pair: -worth[pair])[:_BEST_SUBJECTS]
    many: dict[int, dict[Term, Term]] = {path: {} for path in sorted({p for p, _ in best})}
    for path, subject in (*((path, EVENTS) for path in many), *best):
        many[path] |= dict.fromkeys(candidates[path].many(subject), subject)
    ranked = ranker.rank(chain(gains, computed(many)))
    chosen = list(ranked)[: cfg.related.max_features]

    for path, step in enumerate(paths.events):
        terms = tuple(f.term for f in chosen if f.path == path and f.term)
        steps[path] = replace(step, terms=terms)
    kept = narrowed([*paths.hops, *steps], [feature.name for feature in chosen])
    return tuple(_watchful(step, schema, data) for step in kept)


def _watchful(step: Lookup, schema: Schema, data: Dataset) -> Lookup:
    """Note when a table began, and twice the longest that it was silent, rounded up."""
    if not isinstance(step, EventSummary) or not step.time or not step.table.is_timed:
        return step
    known = schema.database.known(step.table)
    moments = np.unique(np.append(known[known < schema.until], schema.until))
    recent = moments[max(moments.searchsorted(clock(data.columns[step.time]).min()) - 1, 0) :]
    windows = [term.seconds for term in step.terms if term.seconds]
    silence = max(np.diff(recent).max(initial=1) / SECOND * 2, min(windows, default=0))
    begins = schema.database.events(step.table, step.route).oldest / SECOND
    return replace(step, longest_silence=float(2 ** np.ceil(np.log2(silence))), begins=begins)
