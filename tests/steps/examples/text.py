from ml4_assets.ingest.columns import Columns
from ml4_assets.steps.text.linear import TextLinear
from ml4_assets.steps.text.topics import Topics
from tests.steps.examples import Example, strings

TABLE = Columns(
    {
        "note": strings("Fits well!", "fits badly", "well made, well cut", "很好", "很差", "..."),
        "job": strings("nurse", "head nurse", "nurse's aide", "Head chef", "chef", seed=1),
    }
)
STEPS = [
    Topics(column="note", width=8),
    Topics(column="job", width=3, unit="characters"),
    TextLinear(columns=("note", "job"), n_classes=3),
    TextLinear(columns=("note",)),
]
EXAMPLES = [Example(step, TABLE) for step in STEPS]
