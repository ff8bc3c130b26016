"""Spreadsheets: choose the sheet, then read its cells as text."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from ml4_assets.columns.cells import text_of
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError, quoted
from ml4_assets.sources.blocks import Block, Dialect
from ml4_assets.sources.formats.body import in_blocks, only_rows
from ml4_assets.sources.formats.header import count_declared, find_header, head_size, span
from ml4_assets.sources.source import Wanted

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_BARE_ODS = re.compile(rb"<table:table-cell(?![^>]*value-type)[^>]* table:formula=")


def read_workbook(dialect: Dialect, source: Location, wanted: Wanted) -> Iterator[Block]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with dialect.path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if source.sheet and source.sheet not in book.sheet_names:
            raise InputError(
                f"{dialect.name!r} has no sheet {source.sheet!r}. "
                f"Set source.sheet to one of {quoted(book.sheet_names)}."
            )
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        visible = [
            sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown
        ]
        sheets = {
            n: book.get_sheet_by_name(n, load_merged_cells=False)
            for n in ([source.sheet] if source.sheet else visible)
        }
    except CalamineError as error:
        raise dialect.damaged(error) from error

    def rows(name: str, most: int | None = None) -> Iterator[list[str]]:
        margin = (sheets[name].start or (0, 0))[1]
        for cells in sheets[name].to_python(skip_empty_area=False, nrows=most):
            yield [text_of(cell) or "" for cell in cells[margin:]]

    heads = {name: list(rows(name, head_size(source))) for name in sheets}
    dialect.sheet = _data_sheet(heads, dialect, wanted.names)
    header = find_header(list(enumerate(heads[dialect.sheet], 1)), dialect, source, wanted.names)
    records = islice(enumerate(rows(dialect.sheet), 1), header.data_line - 1, None)
    blocks = list(only_rows(in_blocks(records, header.names, dialect)))
    _refuse_formulas(dialect, dialect.sheet)
    yield from blocks


def _refuse_formulas(dialect: Dialect, sheet: str) -> None:
    """Raise if the table has a formula with no value, other than in its titles or totals."""
    rows, place = _rows_not_calculated(dialect.path, sheet), repr(dialect.name)
    if rows is not None:
        inside = (row for row in sorted(rows) if row >= (dialect.header_line or 0))
        places = (p for p in map(dialect.place, inside) if f"totals in {p}" not in dialect.left_out)
        place = next(places, "")
    if place:
        raise InputError(
            f"A formula in {place} has no stored value, as happens when a script writes it. Open "
            "the workbook in a spreadsheet and save it, or have the script write values."
        )


def _data_sheet(
    heads: Mapping[str, list[list[str]]], dialect: Dialect, declared: Collection[str]
) -> str:
    """Choose the sheet with most of the declared names, else the first that holds a table."""

    def merit(name: str) -> tuple[int, bool]:
        named = max((count_declared(cells, declared) for cells in heads[name]), default=0)
        return named, sum(span(cells) > 1 for cells in heads[name]) > 1

    def top(name: str) -> list[str]:
        return max(heads[name], key=lambda cells: sum(map(bool, cells)), default=[])

    if not heads:
        raise InputError(f"{dialect.name!r} shows no sheet. Set source.sheet.")
    chosen = max(heads, key=merit)
    alike = [name for name in heads if top(name) == top(chosen)]
    if len(alike) > 1 and any(top(chosen)):
        raise InputError(
            f"The sheets {quoted(alike)} of {dialect.name!r} have the same columns. "
            "Set source.sheet to one of them, or save each as a file in one folder."
        )
    return chosen


def _rows_not_calculated(path: Path, sheet: str) -> set[int] | None:
    """Return the rows with a formula that nothing has worked out, or ``None`` for rows unknown.

    The workbook library gives such a cell as empty, or as the 0 that XlsxWriter stores for it.
    """
    if not is_zipfile(path):
        return set()
    with ZipFile(path) as book:
        if "content.xml" in book.namelist():
            return None if _BARE_ODS.search(book.read("content.xml")) else set()
        if "xl/workbook.xml" not in book.namelist():
            return set()
        index = ElementTree.fromstring(book.read("xl/workbook.xml"))
        links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
        [entry] = (each for each in index.iterfind(".//{*}sheet") if each.get("name") == sheet)
        [target] = (link.attrib["Target"] for link in links if link.get("Id") == _link_id(entry))
        xml = book.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if not _FORMULA.search(xml):
        return set()
    stored = [
        (int(row.get("r", at)), cell.findtext("{*}v") or cell.get("t") == "str")
        for at, row in enumerate(ElementTree.fromstring(xml).iterfind(".//{*}row"), 1)
        for cell in row.iterfind("{*}c[{*}f]")
    ]
    on_opening = index.find("{*}calcPr[@fullCalcOnLoad]") is not None
    all_zero = on_opening and all(value == "0" for _, value in stored)
    return {row for row, value in stored if all_zero or not value}


def _link_id(sheet: ElementTree.Element) -> str:
    return next(value for name, value in sheet.items() if name.endswith("}id"))
