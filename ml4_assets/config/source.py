"""Where rows come from."""

import codecs
import re
from os import PathLike, fspath
from typing import Annotated, Self

from pydantic import Field, PositiveInt, ValidationError, field_validator, model_validator

from ml4_assets.config.section import Section, Share
from ml4_assets.errors import InputError


class Location(Section):
    """Where a table is, and how it is laid out. A plain string stands for its `path`."""

    path: str | None = None
    """A file, a folder or a glob. A relative path starts at the home."""
    url_env: str | None = None
    """The environment variable that holds a database's SQLAlchemy URL."""
    asset: str | None = None
    """The key of a Dagster asset that gives a frame, such as `shop/orders`."""
    table: str | None = None
    """The table or view of a database, or a file's name in a folder. Default: the only one."""
    query: str | None = None
    """A SELECT statement to run on a database, in place of `table`."""
    separator: Annotated[str, Field(pattern=r"^[\t !#-~]$")] | None = None
    """What separates fields. A file whose header does not hold it is read by its own."""
    encoding: str | None = None
    """The encoding of text files that are neither UTF-8 nor UTF-16. Default: Windows-1252."""
    header_line: PositiveInt | None = None
    """The line, or the row of a sheet, that names the columns. Default: found in each file."""
    data_line: PositiveInt | None = None
    """The first line of data, where units or more headings stand between it and the header."""
    sheet: str | None = None
    """The sheet of a workbook. Default: the one with the declared columns, else the first."""

    @property
    def place(self) -> str | None:
        """Without one, `table` or `query` is of the database or folder that `source` is in."""
        return self.path or self.asset or (self.url_env and f"env:{self.url_env}")

    @property
    def is_set(self) -> bool:
        return bool(self.place or self.table or self.query)

    def at(self, data: str, table: str | None = None, query: str | None = None) -> "Location":
        """Locate a path or `env:VARIABLE` that is laid out like this, as on the command line."""
        keys = self.model_dump(include={*Location.model_fields} - {"path", "url_env", "asset"})
        keys |= {"table": table, "query": query} if table or query else {}
        keys |= {"url_env": data[4:]} if data.startswith("env:") else {"path": data}
        try:
            return Location(**keys)
        except ValidationError as error:
            fault = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(f"Cannot read the data: {fault}.") from None

    def sibling_asset(self, name: str) -> "Location | None":
        """Locate the asset of this name under the same prefix, if this is an asset."""
        return Location(asset="/".join([*self.asset.split("/")[:-1], name])) if self.asset else None

    def __str__(self) -> str:
        return " in ".join(filter(None, ["a query" if self.query else self.table, self.place]))

    @model_validator(mode="before")
    @classmethod
    def _string_as_path(cls, given: object) -> object:
        return {"path": fspath(given)} if isinstance(given, str | PathLike) else given

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.path, self.url_env, self.asset))) > 1:
            raise ValueError("give only one of path, url_env and asset")
        return self

    @field_validator("path")
    @classmethod
    def _no_url(cls, path: str | None) -> str | None:
        if path and re.match(r"[\w+]{2,}://", path):
            raise ValueError(
                "a URL is no path. Put a database's URL in an environment variable, and name that "
                "as url_env (on the command line, env:VARIABLE)"
            )
        return path

    @field_validator("url_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("give the name of an environment variable, not the URL that it holds")
        return name

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError as error:
            raise ValueError("name a text encoding, such as cp1251 or shift_jis") from error
        return name and codecs.lookup(name).name


class SourceConfig(Location):
    """The rows to learn from: files, a database's table or a Dagster asset."""

    labels: Location | None = None
    """Where a table of the id and the target is, to be joined on `data.id_column`."""
    max_overlap: Share = 0.02
    """Without an id, `snapshot_overlap` fails when files share more of their rows than this."""
    percent_columns: list[str] | None = None
    """The columns where `12%` means 12. In other declared numbers a percent sign is refused."""


class ScoreConfig(Location):
    """The rows that `predictions` scores, if they are not those of `source`."""
