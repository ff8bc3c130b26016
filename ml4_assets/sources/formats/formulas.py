"""Finds the formulas that a script wrote into a workbook, and no spreadsheet has worked out.

The workbook library gives such a cell as empty, or as the 0 that XlsxWriter stores for it.
"""

import re
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_BARE_ODS = re.compile(rb"<table:table-cell(?![^>]*value-type)[^>]* table:formula=")


def rows_not_calculated(path: Path, sheet: str) -> set[int] | None:
    """Return the rows that hold such a formula, or ``None`` if there are some in rows unknown."""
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
