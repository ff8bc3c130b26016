import csv
import gzip
import io
import warnings
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import MAX_CELL, MAX_COLUMNS, MAX_LINE
from ml4_assets.sources.formats import delimited
from ml4_assets.sources.formats import text as text_format
from ml4_assets.sources.reader import ReadWarning, read_table

pytestmark = pytest.mark.filterwarnings("error")
quick = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])

CLEAN = """\
city,zip,day,price,paid
Liège,02134,2024-01-15,1234.5,true
Paris,10001,2024-02-03,-20.25,false
Paris,94110,2024-03-28,,true
"""
EXPECTED = pd.DataFrame(
    {
        "city": pd.Series(["Liège", "Paris", "Paris"], dtype=object),
        "zip": pd.Series(["02134", "10001", "94110"], dtype=object),
        "day": pd.to_datetime(["2024-01-15", "2024-02-03", "2024-03-28"]).as_unit("us"),
        "price": [1234.5, -20.25, None],
        "paid": [True, False, True],
    }
)
SEMICOLONS = CLEAN.replace(",", ";")
RESAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands": CLEAN.replace("1234.5", '"$1,234.50"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Sales,,,,\nExported,2024-05-01\n\n" + CLEAN,
    "comments": "# Sales, by city, day, price and state, draft\n# v2\n" + CLEAN,
    "groups": "Where,,,What,How\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("true\n", "true\n\n,,,,\n  \n"),
    "padding": CLEAN.replace(",", " , ").replace("Paris", '"Paris"').replace('" ,', '",'),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "stray commas": SEMICOLONS.replace("\n", ",,\n"),
    "missing": CLEAN.replace(",,", ",NA,"),
    "case": CLEAN.replace("true", "TRUE").replace("Paris,9", "PARIS,9"),
    "day first": CLEAN.replace("2024-01-15", "15/01/2024").replace("2024-02-03", "3/2/2024"),
}


@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_reads_as_the_clean_one(save, way):
    assert_frame_equal(read_table(save(RESAVED[way])), EXPECTED)


@pytest.mark.parametrize(
    "line",
    [
        "Total,,,1214.25,\n",
        "Total,,,1214.25,\nAverage,,,607.1,\n",
        "\nSource: our shop,,,,\n",
        "(3 rows)\n",
        CLEAN.split()[0],
    ],
)
def test_lines_that_are_not_rows_are_left_out_and_reported(save, line):
    with pytest.warns(ReadWarning, match=r"line [56] of 'table.csv'"):
        assert_frame_equal(read_table(save(CLEAN + line)), EXPECTED)


def test_sparse_rows_and_levels_named_total_are_rows(save):
    frame = read_table(save("kind,a,b\nTotal,1,2\nAnn Lee,,\nshort,5\nTotal,3,4\n"))
    assert list(frame["kind"]) == ["Total", "Ann Lee", "short", "Total"]


SALES = """\
region;shop;day;amount
North;a;2024-01-01;1,5
North;b;2024-01-02;2
{};3,5
South;Total Wine;2024-01-01;4
{};4
West;d;2024-01-01;10
West;e;2024-01-03;20,25
{};30,25
"""


@pytest.mark.parametrize(
    "label", ["Subtotal;;", "{} Total;;", "Total {}:;;", "{};Sub-total;", ";;Zwischensumme"]
)
@pytest.mark.parametrize("end", ["", "Grand Total;;;37,75\n"])
def test_subtotals_are_left_out_and_reported(save, label, end):
    text = SALES.replace("Total Wine", "c").format(*map(label.format, ("North", "South", "West")))
    with pytest.warns(ReadWarning, match="totals in line 4 of .* totals in line 6 of"):
        frame = read_table(save(text + end))
    assert list(frame["amount"]) == [1.5, 2, 4, 10, 20.25]


@pytest.mark.parametrize("label", ["Subtotal;;", "Total;;"])
def test_a_name_with_total_in_it_is_a_row_among_subtotals(save, label):
    text = SALES.replace(";b;", ";Total Gym;").replace(";e;", ";Sum 41;").format(*[label] * 3)
    with pytest.warns(ReadWarning, match="totals"):
        frame = read_table(save(text))
    assert list(frame["shop"]) == ["a", "Total Gym", "Total Wine", "d", "Sum 41"]


def test_subtotals_of_groups_that_span_blocks_are_left_out(save, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 128)
    groups = ("north,x,2\n" * 30 + "Subtotal,,60\n") * 3
    with pytest.warns(ReadWarning, match="totals"):
        assert list(read_table(save(f"a,b,n\n{groups}"))["n"]) == [2] * 90


def test_a_level_named_subtotal_is_a_row(save):
    rows = "1,subtotal,61,\n2,total,55,\n3,partial,70,\n4,subtotal,,\n5,partial,48,\n"
    assert len(read_table(save(f"patient,resection,age,died\n{rows}"))) == 5


def test_a_brand_named_total_is_a_row_even_if_one_adds_up_by_chance(save):
    rows = "".join(f"Shell,1\nEsso,2\nTotal,{litres}\n" for litres in (3, 5, 1, 2))
    assert len(read_table(save(f"brand,litres\n{rows}"))) == 12


def test_an_unreadable_cell_is_reported_by_column_and_line(save):
    rows = [f"{n},x" for n in range(60)]
    path = save("\n".join(["Title", "n,note", '1,"two', 'lines"', "", *rows, "about 5,x"]))
    with pytest.warns(ReadWarning, match=r"'n' has 1 cell .* 'about 5' in line 66"):
        assert read_table(path)["n"].isna().sum() == 1


@pytest.mark.parametrize("late", ["02134", "-07", "V57", "0x1F", "1" * 30])
def test_one_late_code_keeps_the_column_as_text(save, late):
    assert read_table(save("a,b\n" + "5,1\n" * 2000 + f"{late},1\n"))["a"].iloc[-1] == late


def test_large_integers_are_exact_beside_gaps(save):
    assert read_table(save(f"a,b\n{2**53 + 1},1\n,2\n"))["a"][0] == 2**53 + 1


def test_odd_names_are_kept_apart(save):
    assert list(read_table(save(",a,a,A\n0,1,2,3\n"))) == ["column_1", "a", "a_2", "A"]


def test_one_column_may_hold_commas(save):
    assert list(read_table(save('name\n"Lee, A"\nBo\nCy\n'))["name"]) == ["Lee, A", "Bo", "Cy"]
    assert list(read_table(save("name\nLee, A\nBo\nCy, B\n"))["name"]) == ["Lee, A", "Bo", "Cy, B"]
    assert list(read_table(save("x\n1,5\n2,5\n"))["x"]) == [1.5, 2.5]


def test_an_unnamed_index_does_not_make_the_header_a_title(save):
    assert list(read_table(save(",a,b\nx,p,q\ny,1,2\n"))) == ["column_1", "a", "b"]


def test_a_header_alone_is_a_table_with_no_rows(save):
    assert read_table(save("a,b\n")).shape == (0, 2)


@pytest.mark.parametrize(("word", "encoding"), [("£5 é", "cp1252"), ("é", "utf-8")])
def test_the_first_accent_may_come_late(save, monkeypatch, word, encoding):
    monkeypatch.setattr(text_format, "_SCAN_BYTES", 64)
    path = save("a,b\n" + "x,1\n" * 200 + f"{word},1\n", encoding=encoding)
    assert read_table(path)["a"].iloc[-1] == word


@pytest.mark.parametrize(
    ("content", "message", "setting", "first"),
    [
        ("a;b\n1.234;x\n", "decimal_marks", {"decimal_marks": {"a": ","}}, 1234),
        (
            "a,b\n1/2/2024,x\n",
            "date_formats",
            {"date_formats": {"a": "%d/%m/%Y"}},
            datetime(2024, 2, 1),
        ),
        ("a,b\nkg,m\n1,2\n3,4\n", "source.data_line", {"data_line": 3}, 1),
        ("9,8\n1,2\n", "source.header_line", {"header_line": 1}, 1),
        ("a,b\nМосква,1\n".encode("cp1251"), "source.encoding", {"encoding": "cp1251"}, "Москва"),
        ("a:b,c\nx:1,2,3\ny:1,2\n", "source.separator", {"separator": ":"}, "x"),
    ],
)
def test_a_refusal_names_the_setting_that_settles_it(save, content, message, setting, first):
    with pytest.raises(InputError, match=message):
        read_table(save(content))
    assert read_table(save(content), **setting).iloc[0, 0] == first


def test_columns_saved_together_settle_each_other(save):
    frame = read_table(save("a;b;c;d\n1.234;2,5;01/02/2024;13/02/2024\n"))
    assert (frame["a"][0], frame["c"][0]) == (1234, datetime(2024, 2, 1))
    assert read_table(save("a,b\n1.234,x\n2.500,y\n"))["a"][0] == 1.234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("<html><table>", "web page"),
        ("a,b,c\n1,2,3\n4,5", "stops in the middle of line 3"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "3 cells in line 4"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quote that opens in line 2"),
        ('a,b\n1,"x\n2,"y"\n3,z\n', "quote that opens in line 2"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        (",".join(["a"] * (MAX_COLUMNS + 1)), "limit of 20,000 columns"),
        ("a,b\n1," + "x" * (MAX_CELL + 1), "too much text at line 2"),
        ("a,b\n" + "1,2\n" * 200 + "1," + "x" * (MAX_CELL + 1), "too much text at line 202"),
        ("x" * (MAX_LINE + 1), "too much text at line 1"),
    ],
    ids=range(11),
)
def test_a_broken_or_oversized_file_is_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content))


@quick
@given(
    rows=st.lists(
        st.tuples(
            st.integers(-(2**63), 2**63 - 1),
            st.floats(-1e9, 1e9).map(lambda x: round(x) + 0.25),
            st.text("ab é\"',;|\t\n=<", max_size=8).map("x{}y".format),
            st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)),
        ),
        min_size=1,
        max_size=12,
    ),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    block=st.sampled_from([128, 1 << 20]),
)
def test_any_table_comes_back_from_any_dialect(
    save, monkeypatch, rows, separator, mark, quoting, end, encoding, block
):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerow(["n", "x", "text", "when"])
    writer.writerows((n, str(x).replace(".", mark), *rest) for n, x, *rest in rows)
    frame = read_table(save(text.getvalue(), encoding=encoding))
    assert list(frame.itertuples(index=False, name=None)) == rows


@settings(quick, max_examples=150)
@given(st.binary(max_size=20) | st.text('a1,;."\n\r /-é\0', max_size=30))
def test_any_bytes_give_a_table_or_a_message(save, content):
    try:
        with warnings.catch_warnings(action="ignore", category=ReadWarning):
            columns = read_table(save(content)).columns
    except InputError as error:
        columns = pd.Index([str(error)])
    assert columns.is_unique
    assert all(columns)


@pytest.mark.parametrize("header", [",,a,b", "name,,,kind", ",,,kind", "name,town,,"])
@pytest.mark.parametrize("last", ["xy", "12"])
def test_a_sparse_header_is_the_header(save, header, last):
    body = "".join(f"n{n}x,t{n % 3}x,u{n}x,{last[n % 2]}\n" for n in range(50))
    frame = read_table(save(f"{header}\n{body}"))
    assert len(frame) == 50
    assert [name for name in frame if "column" not in name] == [*filter(None, header.split(","))]


@pytest.mark.parametrize("above", ["People,,,", "Who,,,What", "Exported,today"])
def test_a_sparse_line_above_a_header_of_words_is_not(save, above):
    body = "".join(f"n{n}x,t{n % 3}x,u{n}x,{'xy'[n % 2]}\n" for n in range(50))
    assert list(read_table(save(f"{above}\na,b,c,d\n{body}"))) == list("abcd")


@pytest.mark.parametrize(
    ("words", "encoding", "suggested"),
    [
        ("北京 上海", "gbk", "gb18030"),
        ("台北 高雄", "big5", "big5hkscs"),
        ("東京 大阪", "shift_jis", "cp932"),
        ("서울 부산", "euc_kr", "cp949"),
        ("да нет", "cp1251", "cp1251"),
        ("Łódź Gdańsk", "cp1250", "cp1250"),
        ("Plzeň Přerov Zlín", "cp1250", "cp1250"),
        ("Muğla Diyarbakır Balıkesir", "cp1254", "cp1254"),
        ("Klaipėda Šiauliai Panevėžys Marijampolė", "cp1257", "cp1257"),
    ],
)
def test_another_encoding_is_named_and_never_garbled(save, words, encoding, suggested):
    path = save("a,b\n" + "".join(f"{word},1\n" for word in words.split()) * 99, encoding=encoding)
    with pytest.raises(InputError, match=rf"source\.encoding: it looks like {suggested}"):
        read_table(path)
    assert list(read_table(path, encoding=suggested)["a"].unique()) == words.split()


@pytest.mark.parametrize(
    "words",
    [
        "£x €y",
        "°C µg m²",
        "Côte-Sainte Été",
        "Größe Köln",
        "Conceição São",
        "Tromsø Jyväskylä",
        "Ñ É",
        "Genève",
        "Castaños León Martínez Cárdenas",
    ],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-16-le", "utf-32"])
def test_western_text_needs_no_setting(save, words, encoding):
    path = save("a,b\n" + "".join(f"{word},1\n" for word in words.split()), encoding=encoding)
    assert list(read_table(path)["a"]) == words.split()


@pytest.mark.parametrize("pumps", ["6", ""])
def test_a_row_named_total_stays_though_its_id_is_the_sum_of_those_above(save, pumps):
    rows = f"1,Shell,4\n2,Esso,9\n3,Total,{pumps}\n4,Eni,5\n5,Aral,7\n"
    assert list(read_table(save(f"id,brand,pumps\n{rows}"))["id"]) == [1, 2, 3, 4, 5]
