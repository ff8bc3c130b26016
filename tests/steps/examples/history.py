from ml4_assets.steps.history.target_lags import TargetLags
from ml4_assets.steps.history.temporal_lags import TemporalLags
from tests.steps.examples import TABLE, Example

DAY = 86_400
STEPS = [
    TemporalLags(
        time="when",
        entity="city",
        features=("price", "weight"),
        distinct=("size",),
        spans=(30 * DAY,),
    ),
    TemporalLags(time="weight", features=("price",), keep_all=True),
    TargetLags(time="when", entity="city", n_classes=3, delay=20 * DAY),
    TargetLags(time="when"),
]
EXAMPLES = [Example(step, TABLE) for step in STEPS]
