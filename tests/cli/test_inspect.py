import pytest
from click.testing import CliRunner

from ml4_assets.cli import main


@pytest.fixture
def inspect(tmp_path):
    def run(content, *flags):
        (tmp_path / "t.csv").write_text(content, encoding="utf-8")
        arguments = ["inspect", str(tmp_path / "t.csv"), "--home", str(tmp_path), *flags]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        return result.exit_code, " ".join(result.output.split())

    return run


def test_it_shows_the_dialect_and_each_columns_role(inspect):
    status, shown = inspect(
        "Sales\nday;price;sold\n13/01/2024;1,5;yes\n14/01/2024;;no\n", "--target", "sold"
    )
    assert status == 0
    assert "separator ';', header_line 2" in shown
    assert "day date '%d/%m/%Y' date_columns 0.0% 2 2024-01-13 to 2024-01-14" in shown
    assert "price number ',' num_features 50.0% 1" in shown
    assert "sold text target (binary)" in shown


def test_it_points_out_what_is_suspicious(inspect):
    rows = [f"{n}.5,{n},x," for n in range(60)]
    _, shown = inspect("\n".join(["a,b,c,d", *rows, rows[0], "some,V57,x,"]))
    assert "'some' in line 63" in shown
    assert "'b' is mostly numbers" in shown
    assert "'c' has one value" in shown
    assert "'d' is empty" in shown
    assert "repeat an earlier one: 1" in shown


def test_it_reads_as_a_saved_experiment_would(inspect, tmp_path):
    (tmp_path / "experiments").mkdir()
    (tmp_path / "experiments" / "shop.yaml").write_text(
        "source: {path: t.csv}\n"
        "data: {target_column: y, num_features: [gone], date_formats: {day: '%d/%m/%Y'}}"
    )
    content = "day,y\n01/02/2024,1\n"
    assert inspect(content)[0] == 2
    _, shown = inspect(content, "--name", "shop")
    assert "2024-02-01" in shown
    assert "'gone', which shop needs" in shown


def test_escape_codes_do_not_reach_the_terminal(inspect):
    assert r"\x1b[2Jx" in inspect("a,b\n\x1b[2Jx,1\n")[1]


def test_a_table_with_no_rows_is_shown(inspect):
    assert inspect("a,b\n")[1].startswith("0 rows, 2 columns")
