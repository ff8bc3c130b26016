import pandas as pd

from ml4_assets.steps.related.database import Database, Link, Table
from ml4_assets.steps.related.events import EventSummary
from ml4_assets.steps.related.parent import ParentColumns
from ml4_assets.steps.related.terms import Term
from tests.steps.examples import TABLE, Example

CITIES = Table("cities", "city")
DATABASE = Database(
    {
        "cities": pd.DataFrame({"city": ["Oslo", "Lima"], "area": [454, 2672], "coast": "yes"}),
        "sales": TABLE.to_frame(),
    }
)
STEPS = [
    ParentColumns(
        key="city", time=None, table=CITIES, columns=(("area", "number"), ("coast", "category"))
    ),
    EventSummary(
        key="city",
        time="when",
        table=Table("sales", time="when"),
        route=(Link("city", CITIES),),
        terms=(Term("count"), Term("std", ("price",), last=5), Term("last_level", ("size",))),
    ),
]
EXAMPLES = [Example(step, TABLE, DATABASE) for step in STEPS]
