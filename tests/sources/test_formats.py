import re
import zipfile
from contextlib import nullcontext
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.sources.files import find_files
from ml4_assets.sources.reader import read_table

pytestmark = pytest.mark.filterwarnings("error")


def rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def workbook(path, **sheets):
    """Write the least that counts as an OpenDocument spreadsheet."""

    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'  # noqa: E501
        if isinstance(value, date):
            return f'<table:table-cell office:value-type="date" office:date-value="{value.isoformat()}"/>'  # noqa: E501
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    tables = "".join(
        f'<table:table table:name="{name}">'
        + "".join(f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in table)
        + "</table:table>"
        for name, table in sheets.items()
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:spreadsheet>{tables}</office:spreadsheet>")
    return path


def test_parquet_keeps_its_values(tmp_path):
    pd.DataFrame(
        {
            "id": pd.array([2**53 + 1, None]),
            "price": [Decimal("1.10"), None],
            "day": [date(2024, 1, 2), None],
            "at": pd.to_datetime(["2024-01-02 09:00", None]).tz_localize("Asia/Tokyo"),
            "area": ["2469", " -  "],
            "tags": [["a", "b"], None],
            "kind": pd.Categorical(["007", None]),
        },
        index=[5, 3],
    ).to_parquet(tmp_path / "t.parquet")
    day, tokyo = datetime(2024, 1, 2), pd.Timestamp("2024-01-02 09:00", tz="Asia/Tokyo")
    expected = [[2**53 + 1, 1.1, day, tokyo, 2469, "a|b", "007"], [None] * 7]
    assert rows(read_table(tmp_path / "t.parquet")) == expected


@pytest.mark.parametrize("layout", ["{}\n\n{}\n", "[{},\n{}]"])
def test_json_rows_may_differ_in_keys(save, layout):
    path = save(layout.format('{"a": 1.234, "z": "007"}', '{"a": null, "d": {"k": 1}}'), "t.json")
    assert rows(read_table(path)) == [[1.234, "007", None], [None, None, '{"k": 1}']]


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    sales = [["Sales"], ["zip", "n"], ["01", 1.234], ["02", 2]]
    path = workbook(tmp_path / "t.ods", About=[["Notes"]], Sales=sales, Costs=[["k", "c"], [1, 2]])
    assert rows(read_table(path)) == [["01", 1.234], ["02", 2]]
    assert rows(read_table(path, sheet="Costs")) == [[1, 2]]
    assert rows(read_table(path, Ml4Config(data={"target_column": "c"}))) == [[1, 2]]


def test_date_cells_of_a_workbook_are_dates_and_serial_numbers_only_if_declared(tmp_path):
    noon = datetime(2024, 1, 15, 12)
    path = workbook(tmp_path / "t.ods", Days=[["at", "n"], [date(2024, 1, 2), 1], [noon, 2]])
    assert rows(read_table(path)) == [[datetime(2024, 1, 2), 1], [noon, 2]]
    path = workbook(tmp_path / "t.ods", Days=[["at", "n"], [45306.5, 1]])
    assert rows(read_table(path)) == [[45306.5, 1]]
    assert rows(read_table(path, Ml4Config(data={"date_columns": ["at"]}))) == [[noon, 1]]


def test_a_table_spread_over_sheets_is_not_read_in_part(tmp_path):
    path = workbook(tmp_path / "t.ods", Jan=[["a", "b"], [1, 2]], Feb=[["a", "b"], [3, 4]])
    with pytest.raises(InputError, match=r"'Jan', 'Feb'.*source\.sheet"):
        read_table(path)


def test_a_duckdb_file_gives_a_table_or_a_query(tmp_path):
    path = tmp_path / "shop.db"
    with duckdb.connect(path) as database:
        database.execute('CREATE TABLE "a""b" AS SELECT 1 AS n; CREATE TABLE c AS SELECT 2 AS n')
    assert rows(read_table(path, table='a"b')) == [[1]]
    assert rows(read_table(path, query="SELECT sum(n) + 1 AS m FROM c")) == [[3]]
    with pytest.raises(InputError, match=r"source\.table"):
        read_table(path)
    with pytest.raises(InputError, match="one SELECT"):
        read_table(path, query="DROP TABLE c")


@pytest.mark.parametrize("content", [b"PAR1 cut", b"PK\x03\x04 cut", b'{"a": 1}\n{"a"'])
def test_a_truncated_file_is_named(save, content):
    with pytest.raises(InputError, match=r"'table\.csv'"):
        read_table(save(content))


def test_a_folder_gives_its_finished_tables_in_order(save, tmp_path):
    folder = tmp_path / "in [new]"
    for name in ("b.csv", "a.CSV", ".c.csv", "~$d.xlsx", "e.csv.part", "_tmp/f.csv", "README.txt"):
        save("n\n1\n", folder / name)
    assert [file.name for file in find_files(folder)] == ["a.CSV", "b.csv"]
    assert [file.name for file in find_files(folder / "*.csv*")] == ["b.csv"]
    with pytest.raises(InputError, match="no table"):
        find_files(folder / "z.csv")


def test_files_in_different_dialects_make_one_table(save, tmp_path):
    save("code,Price,day\n250.10,1.234,01/02/2024\n", "shop=A/1.csv")
    save("code,Price,day\n3,2,13/02/2024\n", "shop=A/2.csv")
    save("day;PRICE ;code\n14.02.2024;1.234,5;V57\n", "shop=B/3.csv")
    assert rows(read_table(tmp_path)) == [
        ["250.10", 1.234, datetime(2024, 2, 1), "A"],
        ["3", 2, datetime(2024, 2, 13), "A"],
        ["V57", 1234.5, datetime(2024, 2, 14), "B"],
    ]


def test_a_file_that_lost_a_column_or_is_another_table_is_named(save, tmp_path):
    save("a,b\n1,2\n", "1.csv")
    save("a,c\n1,2\n", "2.csv")
    with pytest.raises(InputError, match=r"'2\.csv' has no column 'b'"):
        read_table(tmp_path, Ml4Config(data={"num_features": ["b"]}))
    save("x,y\n1,2\n", "3.csv")
    with pytest.raises(InputError, match=r"'3\.csv' has other columns"):
        read_table(tmp_path)


def test_sparks_far_dates_keep_their_year(tmp_path):
    ends = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2024, 1, 2, 3)]
    pq.write_table(pa.table({"end": ends}), tmp_path / "t.pq", use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / "t.pq")["end"].tolist() == ends


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMP_NS", "TIMESTAMPTZ"])
def test_an_infinite_date_is_missing_and_reported(tmp_path, kind):
    with duckdb.connect(tmp_path / "t.duckdb") as database:
        days = "unnest(['infinity', '2024-01-02', '-infinity'])"
        database.execute(f"CREATE TABLE t AS SELECT {days}::{kind} AS until")
    with pytest.warns(UserWarning, match="'until'"):
        assert read_table(tmp_path / "t.duckdb")["until"].isna().tolist() == [True, False, True]


def test_an_interval_is_as_long_as_sql_says(tmp_path):
    with duckdb.connect(tmp_path / "t.duckdb") as database:
        spans = "unnest(['90 minutes', '14 months 2 days 1.5 seconds', '-1 month', NULL])::INTERVAL"
        database.execute(
            f"CREATE TABLE t AS SELECT *, epoch(wait) AS seconds FROM (SELECT {spans} AS wait)"
        )
    found = read_table(tmp_path / "t.duckdb")
    assert found["wait"].dt.total_seconds().equals(found["seconds"])


def xlsx(path, *table):
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(path)
    return path


NOTES = [
    ["Exported by", "the finance team", "in January"],
    ["Source:", "ledger", "Contact:", "Ann"],
    ["Sales report", datetime(2024, 5, 1), "draft"],
]


@pytest.mark.parametrize("note", NOTES)
@pytest.mark.parametrize("sizes", [["big", "small"], [1.5, 2]])
def test_a_note_over_several_cells_is_not_the_header(tmp_path, note, sizes):
    table = [["name", "kind", "size"], *([f"n{n}x", "ab"[n % 2], sizes[n % 2]] for n in range(8))]
    assert rows(read_table(xlsx(tmp_path / "t.xlsx", note, [], *table))) == table[1:]
    path = xlsx(tmp_path / "t.xlsx", note, *table)
    assert rows(read_table(path, Ml4Config(data={"target_column": "kind"}))) == table[1:]
    with pytest.raises(InputError, match=r"source\.header_line"):
        read_table(path)


def test_a_formula_with_no_stored_value_is_refused_unless_it_is_a_total(tmp_path):
    table = [["item", "n"], ["a", 1], ["b", 2]]
    with pytest.warns(UserWarning, match="totals"):
        assert rows(read_table(xlsx(tmp_path / "t.xlsx", *table, ["Total", "=B2+B3"]))) == table[1:]
    with pytest.raises(InputError, match=r"formula in row 4 of 't\.xlsx'"):
        read_table(xlsx(tmp_path / "t.xlsx", *table, ["c", "=B2+B3"]))


@pytest.mark.parametrize("stored", [0, 3])
def test_a_formulas_stored_value_is_read_unless_it_is_a_scripts_zero(tmp_path, stored):
    written = xlsx(tmp_path / "written.xlsx", ["item", "n"], ["a", "=1+2"])
    with zipfile.ZipFile(written) as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>%d</v>" % stored, old.read(name)))
    with nullcontext() if stored else pytest.raises(InputError, match="formula in row 2"):
        assert rows(read_table(tmp_path / "t.xlsx")) == [["a", 3]]


@pytest.mark.parametrize("suffix", [".zip", ".xz", ".7z"])
def test_an_archived_table_in_a_folder_is_refused_until_it_is_extracted(save, tmp_path, suffix):
    save("n\n1\n", "1.csv")
    save(b"packed", f"2.csv{suffix}")
    with pytest.raises(InputError, match=rf"'2\.csv{suffix}' is an archive"):
        read_table(tmp_path)
    save("n\n2\n", "2.csv")
    assert rows(read_table(tmp_path)) == [[1], [2]]


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/1", "metadata/v1.metadata.json"])
def test_a_folder_that_also_holds_deleted_rows_is_refused(save, tmp_path, log):
    pd.DataFrame({"n": [1]}).to_parquet(tmp_path / "part-0.parquet")
    save("{}", log)
    with pytest.raises(InputError, match="changed or deleted"):
        read_table(tmp_path)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_a_table_inside_one_json_object_is_not_taken_for_a_row(save, orient):
    with pytest.raises(InputError, match='orient="records"'):
        read_table(save(pd.DataFrame({"n": [1, 2]}).to_json(orient=orient), "t.json"))


def test_a_stored_number_is_not_read_by_the_decimal_commas_of_text(save, tmp_path):
    paths = (
        xlsx(tmp_path / "t.xlsx", ["a", "b"], [1.234, "1,5"]),
        save('{"a": 1.234, "b": "1,5"}', "t.json"),
    )
    for path in paths:
        with pytest.raises(InputError, match="'a' is ambiguous"):
            read_table(path)
        assert rows(read_table(path, decimal_marks={"a": "."})) == [[1.234, 1.5]]


def test_long_ids_stay_exact_in_a_decimal_with_places():
    ids = [12345678901234567, 12345678901234568]
    assert list(read_table(pa.table({"id": [Decimal(f"{n}.00") for n in ids]}))["id"]) == ids
