import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ml4_assets import InputError, Ml4Config
from ml4_assets.config.editing import edited

TEXT = """\
# Ours
source: {path: exports}
data:
  target_column: late         # by 15 minutes
  positive_class: "no"
  date_formats:
    day: '%d/%m/%Y'           # British
  drop_columns:
  - origin                    # a segment
  - arrival                   # known too late

# Ask before changing
split:
  label_delay: 1 week
  holdout_fraction: .10
  group_column:
temporal: {enabled: no}
"""


def test_only_the_line_of_a_changed_setting_changes():
    assert edited(TEXT, {"data": {"target_column": "lost"}}) == TEXT.replace(": late", ": lost")


def test_what_is_added_leaves_every_line_as_it_was():
    cfg = Ml4Config.from_yaml(TEXT)
    data = {
        "drop_columns": [*cfg.data.drop_columns, "yes"],
        "date_formats": {"due": "unix", **cfg.data.date_formats},
    }
    wanted = cfg.updated(data=data, operations={"as_of": "2024-03-31"})
    text = edited(TEXT, wanted.changes_from(cfg))
    assert Ml4Config.from_yaml(text) == wanted
    assert [line for line in text.splitlines() if line in TEXT.splitlines()] == TEXT.splitlines()


def test_the_comments_in_a_replaced_value_are_kept():
    text = edited(TEXT, {"data": {"drop_columns": ["gate"], "date_formats": {}}})
    assert Ml4Config.from_yaml(text).data.drop_columns == ["gate"]
    for comment in ("# British", "# a segment", "# known too late", "# Ask before changing"):
        assert text.count(comment) == 1


@given(st.lists(st.text()))
@example(["no", "017", "089", "1e3", "1E3", "0o7", "1:30", "~", "a: #b", "2024-01-01", "=", "<<"])
@example(["+.5", "-.5", "1_0", "+089", "1e+3", "1.e3", "0e0", "1e03", "_1", "+_"])
def test_any_column_name_reads_back(names):
    text = edited(TEXT, {"data": {"cat_features": names}})
    assert Ml4Config.from_yaml(text).data.cat_features == names


def test_a_change_never_spreads_through_an_anchor():
    text = "data: {drop_columns: &both [a]}\nchecks: {allow_leaks: *both}\n"
    with pytest.raises(InputError, match="anchor"):
        edited(text, {"data": {"drop_columns": ["a", "b"]}})
