"""One-dimensional clusters."""

import math
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Column, Columns, Floats, finite
from ml4_assets.config.features import BinningMethod
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.bins import bucket, ordered_numbers, sketch_of

# Places an edge to a tenth of a percent of the rows. The silhouette is quadratic in it.
_SKETCH = 1000


@dataclass(kw_only=True)
class Clustering(LabelFreeStep):
    """`<NUM>_CL`, the number's bucket, and `<NUM>_CL_DIST`, its distance to that bucket's mean."""

    kind = "clustering"
    leakage = Leakage.UNSUPERVISED_FITTED

    columns: tuple[str, ...]
    method: BinningMethod = "consensus"
    max_k: int = 15
    exact: bool = False

    def outputs(self) -> list[Output]:
        return [
            Output(name=name + suffix, sources=(name,), kind=kind)
            for name in self.columns
            for suffix, kind in (("_CL", Kind.CATEGORY), ("_CL_DIST", Kind.NUMBER))
        ]

    def fit(self, columns: Columns) -> None:
        self.edges_: dict[str, Floats] = {}
        self.centres_: dict[str, Floats] = {}
        for name in self.columns:
            ordered = ordered_numbers(columns[name])
            edges = self._edges(ordered)
            # An edge that would leave a bucket empty, and so without a centre, is dropped.
            ends, first = np.unique(np.searchsorted(ordered, edges, "right"), return_index=True)
            inner = (ends > 0) & (ends < len(ordered))
            self.edges_[name] = edges[first[inner]]
            parts = np.split(ordered, ends[inner])
            self.centres_[name] = np.array([part.mean() if len(part) else np.nan for part in parts])

    def transform(self, columns: Columns) -> Produced:
        produced: dict[str, Column] = {}
        for name, edges in self.edges_.items():
            numbers = columns.numbers(name)
            produced[f"{name}_CL"] = buckets = bucket(numbers, edges)
            centres = buckets.numbers(self.centres_[name])
            produced[f"{name}_CL_DIST"] = finite(np.abs(numbers - centres))
        return produced

    def _edges(self, ordered: Floats) -> Floats:
        sketch = ordered if self.exact else sketch_of(ordered, _SKETCH)
        distinct = np.unique(sketch)
        most = min(self.max_k, len(distinct), len(sketch) - 1)
        if most < 2:
            return np.empty(0)
        if self.method == "kmeans":
            return _best_separated(sketch, most)
        k = min(most, math.ceil(math.log2(len(ordered))) + 1)  # Sturges' rule
        if k == len(distinct):
            return _between(distinct)
        # The consensus: each edge is the median of those of equal counts, equal widths and k-means.
        cuts = np.linspace(0, 1, k + 1)[1:-1]
        votes = np.quantile(sketch, cuts), sketch[0] + cuts * np.ptp(sketch), _k_means(sketch, k)
        edges: Floats = np.median(votes, axis=0)
        return edges


def _between(centres: Floats) -> Floats:
    return (centres[:-1] + centres[1:]) / 2


def _k_means(sketch: Floats, k: int) -> Floats:
    import kmeans1d

    middle = sketch.mean()  # its running sums of squares lose everything far from zero
    return _between(np.array(kmeans1d.cluster(sketch - middle, k).centroids) + middle)


def _best_separated(ordered: Floats, most: int) -> Floats:
    from sklearn.metrics import silhouette_score

    sketch = sketch_of(ordered, _SKETCH)
    distances = np.abs(np.subtract.outer(sketch, sketch))

    def separation(edges: Floats) -> float:
        buckets = np.searchsorted(edges, sketch)
        # A bucket of a few outliers can fall between the sketch's quantiles.
        return silhouette_score(distances, buckets, metric="precomputed") if np.ptp(buckets) else -1

    return max((_k_means(ordered, k) for k in range(2, most + 1)), key=separation)
