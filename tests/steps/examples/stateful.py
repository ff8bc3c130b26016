from ml4_assets.steps.encoders.binary import BinaryEncode
from ml4_assets.steps.encoders.hashing import HashEncode
from ml4_assets.steps.encoders.label import LabelEncode
from ml4_assets.steps.encoders.one_hot import OneHot
from ml4_assets.steps.encoders.ordinal import OrdinalEncode
from ml4_assets.steps.numeric.clustering import Clustering
from tests.steps.examples import TABLE, Example, strings

STEPS = [
    LabelEncode(columns=("city", "size")),
    LabelEncode(columns=("city",), by_frequency=False),
    OneHot(n_levels={"city": 3, "size": 4}, pooled=("city",)),
    OneHot(n_levels={"size": 4}, drop_first=True),
    BinaryEncode(n_bits={"city": 3}),
    HashEncode(columns=("city",), n_components=8),
    OrdinalEncode(ranks={"size": {"small": 0, "medium": 1, "large": 2}}, numeric=("floor",)),
    Clustering(columns=("price",)),
    Clustering(columns=("price",), method="kmeans", max_k=4),
]
COLUMNS = TABLE.updated({"floor": strings("1", "2", "10", seed=2)})
EXAMPLES = [Example(step, COLUMNS) for step in STEPS]
