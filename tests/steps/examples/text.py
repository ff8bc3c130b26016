from ml4_assets.columns import Columns
from ml4_assets.steps.text.embedding import Embedding
from ml4_assets.steps.text.gamma_poisson import GammaPoisson
from ml4_assets.steps.text.linear import TextLinear
from ml4_assets.steps.text.minhash import MinHash
from ml4_assets.steps.text.multi_token import MultiToken
from ml4_assets.steps.text.topics import Topics
from ml4_assets.steps.text.weighted_token import WeightedToken
from tests.steps.examples import Example, strings

TABLE = Columns(
    {
        "note": strings("Fits well!", "fits badly", "well made, well cut", "很好", "很差", "..."),
        "job": strings("nurse", "head nurse", "nurse's aide", "Head chef", "chef", seed=1),
        "tags": strings("red|sale", "new", "Sale | new | red", "|", "blue", seed=2),
        "taste": strings("jazz:0.7,rock:0.3", "rock:2", "folk,jazz:-1", "pop:1,folk:4", seed=3),
    }
)
STEPS = [
    Topics(column="note", width=8),
    Topics(column="job", width=3, unit="characters"),
    TextLinear(columns={"note": "words", "job": "characters"}, n_classes=3),
    TextLinear(columns={"note": "words"}),
    MultiToken(column="tags", n_classes=3),
    WeightedToken(column="taste", width=3),
    GammaPoisson(column="job", width=3),
    MinHash(column="job", width=4),
    Embedding(column="note", width=4, model="./no-such-folder"),
]
EXAMPLES = [Example(step, TABLE) for step in STEPS]
