from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.basic.clean import Clean
from ml4_assets.steps.basic.select import Select
from ml4_assets.steps.encoders.nearby import TargetNearby
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.interactions.arithmetic import Arithmetic
from ml4_assets.steps.interactions.bin import QuantileBin
from ml4_assets.steps.interactions.concat import Concat
from ml4_assets.steps.numeric.vector import Vector
from ml4_assets.steps.stateless.fields import Fields
from ml4_assets.steps.stateless.quantity import Quantity
from ml4_assets.steps.stateless.time import Calendar
from tests.steps.examples import TABLE, Example

STEPS = [
    Clean(numbers=("price",), categories=("city",), texts=("size",), dates=("when",)),
    Select(drop=("price",)),
    Calendar(column="when"),
    Arithmetic(terms=(("price", "DI", "weight"), ("price", "MU", "weight"))),
    Concat(pairs=(("city", "size"),)),
    QuantileBin(columns=("price",)),
    TargetNearby(latitude="price", longitude="weight", n_classes=3),
    TargetEncode(columns=("city", "size"), n_classes=3),
    TargetEncode(columns=("city",), encoders=("TE", "ME", "JS", "LO", "CN")),
    TargetEncode(columns=("city",), encoders=("WE", "GM"), n_classes=2),
]
LISTS = Columns({"pair": Levels.of([f"[{i % 7}, {i / 4}]" if i % 9 else None for i in range(60)])})
WRAPPED = Columns(
    {
        "json": Levels.of(
            [f'{{"a": {i % 7}, "b": "x{i % 3}"}}' if i % 9 else None for i in range(60)]
        ),
        "mass": Levels.of([f"{i % 7} kg" if i % 9 else None for i in range(60)]),
    }
)
EXAMPLES = [
    Example(Fields(column="json", numbers=("a",), categories=("b",)), WRAPPED),
    Example(Quantity(column="mass"), WRAPPED),
    *(Example(step, TABLE) for step in STEPS),
    *(Example(Vector(column="pair", length=length), LISTS) for length in (2, None)),
]
