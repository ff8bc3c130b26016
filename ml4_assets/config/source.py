"""Where an experiment's rows come from."""

import codecs
from typing import Annotated

from pydantic import Field, PositiveInt, field_validator

from ml4_assets.config.section import Section, Share


class SourceConfig(Section):
    """The files of an experiment, and how to read them."""

    path: str | None = None
    """A file, a folder or a glob. A relative path starts at the home."""
    labels: str | None = None
    """A file, a folder or a glob with the id and the target, joined on `data.id_column`."""
    max_overlap: Share = 0.02
    """Without an id, `snapshot_overlap` fails when files share more of their rows than this."""
    separator: Annotated[str, Field(pattern=r"^[\t !#-~]$")] | None = None
    """What separates fields. A file whose header does not hold it is read by its own."""
    encoding: str = "cp1252"
    """The encoding of text files that are neither UTF-8 nor UTF-16 with a byte-order mark."""
    header_line: PositiveInt | None = None
    """The line, or the row of a sheet, that names the columns. Default: found in each file."""
    data_line: PositiveInt | None = None
    """The first line of data, where units or more headings stand between it and the header."""
    percent_columns: list[str] | None = None
    """The columns where `12%` means 12. In other declared numbers a percent sign is refused."""
    sheet: str | None = None
    """The sheet of a workbook. Default: the one with the declared columns, else the first."""
    table: str | None = None
    """The table or view of a DuckDB file. Default: its only one."""
    query: str | None = None
    """A SELECT statement to run on a DuckDB file, in place of `table`."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError as error:
            raise ValueError("name a text encoding, such as cp1251 or shift_jis") from error
        return codecs.lookup(name).name
