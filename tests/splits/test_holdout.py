import pytest

from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.roles import resolve
from ml4_assets.splits.holdout import hold_out
from tests.tables import dated, grouped, orders, quick

TABLE = dated(grouped(orders(2_000), 500)).assign(order=lambda f: f.index)
KEYS = {
    "position": {},
    "id": {"data": {"id_column": "order"}},
    "group": {"split": {"group_column": "user"}},
}


def held(frame, cfg):
    data = labelled(frame, resolve(frame, cfg))
    return set(frame["order"].iloc[data.origin[hold_out(data.isolation, 0.2, {}).fold.valid]])


@pytest.mark.parametrize(
    "sections", [*KEYS.values(), {"split": {"group_column": "user", "time_column": "day"}}]
)
def test_only_the_data_and_the_split_section_move_the_holdout(sections):
    cfg = quick(**sections)
    other = cfg.updated(training={"seed": 5}, data={"drop_columns": ["price"]})
    assert held(TABLE, cfg) == held(TABLE, other) != held(TABLE, cfg.updated(split={"seed": 1}))


@pytest.mark.parametrize("sections", KEYS.values(), ids=KEYS)
def test_held_out_rows_stay_held_out_as_the_table_grows(sections):
    before, after = (held(frame, quick(**sections)) for frame in (TABLE.head(1_500), TABLE))
    assert len(before & after) > 0.9 * len(before)
