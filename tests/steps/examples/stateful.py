from typing import get_args

from ml4_assets.config.features import Aggregation
from ml4_assets.steps.aggregates.cv_cat_num import CatNumAggregate
from ml4_assets.steps.aggregates.entity_cardinality import EntityCardinality
from ml4_assets.steps.aggregates.group_rank import GroupRank
from ml4_assets.steps.aggregates.nearby_means import NearbyMeans
from ml4_assets.steps.encoders.binary import BinaryEncode
from ml4_assets.steps.encoders.cat_impute import CatImpute
from ml4_assets.steps.encoders.coarse_class import CoarseClass
from ml4_assets.steps.encoders.contrast import ContrastEncode
from ml4_assets.steps.encoders.hashing import HashEncode
from ml4_assets.steps.encoders.label import LabelEncode
from ml4_assets.steps.encoders.one_hot import OneHot
from ml4_assets.steps.encoders.ordinal import OrdinalEncode
from ml4_assets.steps.numeric.clustering import Clustering
from ml4_assets.steps.numeric.cyclical import Cyclical
from ml4_assets.steps.numeric.impute import Impute
from ml4_assets.steps.numeric.power import Power
from ml4_assets.steps.sampling.outliers import RemoveOutliers
from ml4_assets.steps.sampling.oversample import Oversample
from ml4_assets.steps.sampling.smote import Smote
from ml4_assets.steps.sampling.undersample import Undersample
from tests.steps.examples import TABLE, Example, strings

SIZES = {"size": {"small": 0, "medium": 1, "large": 2}}
STEPS = [
    LabelEncode(columns=("city", "size")),
    LabelEncode(columns=("city",), by_frequency=False),
    OneHot(n_levels={"city": 3, "size": 4}, pooled=("city",)),
    OneHot(n_levels={"size": 4}, drop_first=True),
    BinaryEncode(n_bits={"city": 3}),
    HashEncode(columns=("city",), n_components=8),
    OrdinalEncode(ranks=SIZES, numeric=("floor",)),
    Clustering(columns=("price",)),
    Clustering(columns=("price",), method="kmeans", max_k=4),
    ContrastEncode(n_levels={"city": 5, "size": 3}, encoders=("BD", "HE", "SE"), ranks=SIZES),
    CoarseClass(columns=("price", "weight"), directions={"price": -1}),
    Impute(columns=("price", "weight"), flagged=("price",)),
    CatImpute(columns=("city",)),
    CatImpute(columns=("city",), strategy="constant"),
    Power(columns=("price",)),
    Cyclical(periods={"price": 7}),
    NearbyMeans(latitude="price", longitude="weight", columns=("price",), size=3),
    CatNumAggregate(terms=tuple(("price", agg, "city") for agg in get_args(Aggregation))),
    GroupRank(pairs=(("price", "city"),)),
    EntityCardinality(pairs=(("size", "city"),)),
    Oversample(),
    Undersample(),
    Smote(),
    RemoveOutliers(fraction=0.05),
]
COLUMNS = TABLE.updated({"floor": strings("1", "2", "10", seed=2)})
EXAMPLES = [Example(step, COLUMNS) for step in STEPS]
