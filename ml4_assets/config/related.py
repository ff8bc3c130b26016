"""Other tables that describe the rows, and questions that make the rows from them."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from pydantic import PositiveInt, field_validator, model_validator

from ml4_assets.config.section import Duration, Section
from ml4_assets.config.source import Location
from ml4_assets.errors import quoted

_PREDICTION = re.compile(
    r"\s*(?i:(count|sum|mean|min|max))\s*\((.+)\)\s*"
    r"(?:(==?|!=|<>|<=?|>=?)\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*)?"
)


class RelatedTable(Section):
    """One table: what names its rows, when each happened, and what each points to."""

    key: str | None = None
    """The column that other tables' links hold. No value may repeat."""
    time_column: str | None = None
    """When each row happened, or came to exist."""
    links: dict[str, str] = {}
    """Its foreign keys, each with the table that it points to."""
    known_after: Duration = timedelta(0)
    """How long after its time a row can be read."""
    static: bool = False
    """Declares that rows with no time were there from the start, or came with their parents."""
    drop_columns: list[str] = []
    """Columns that nothing may learn from, such as those that are filled in later."""
    source: Location | None = None
    """Where it is read from. Default: the table of its name beside the rows."""

    @model_validator(mode="after")
    def _timing_agrees(self) -> Self:
        if self.time_column and self.static:
            raise ValueError("a static table has no time_column; remove one of the two")
        if self.known_after and not self.time_column:
            raise ValueError("known_after counts from a time_column; name one")
        return self


class RelatedConfig(Section):
    """Features from other tables, as they stood before each row's time."""

    links: dict[str, str] = {}
    """The rows' own foreign keys, each with the table that it points to."""
    tables: dict[str, RelatedTable] = {}
    """Each table's `key`, `time_column`, `links`, `known_after`, `static`, `drop_columns` and
    `source`."""
    windows: list[Duration] = []
    """The trailing windows to try. Default: from the pace of each table's events."""
    max_features: PositiveInt = 60
    """The most features that the search keeps."""

    @property
    def parents(self) -> set[str]:
        """The tables that a link points to."""
        return {*self.links.values(), *(p for t in self.tables.values() for p in t.links.values())}

    @model_validator(mode="after")
    def _links_lead_to_keys(self) -> Self:
        owned = [self.links, *(table.links for table in self.tables.values())]
        for column, parent in (link for links in owned for link in links.items()):
            if parent not in self.tables:
                raise ValueError(
                    f"{column!r} links to {parent!r}, and the tables are "
                    f"{quoted(self.tables) or 'none'}; add it, or correct the name"
                )
            if self.tables[parent].key is None:
                raise ValueError(f"{column!r} links to {parent!r}, which has no key; name one")
        if not all(self.windows):
            raise ValueError("a window must be longer than 0")
        return self


@dataclass(frozen=True)
class Prediction:
    """A question's `predict`, parsed."""

    statistic: str
    subject: str
    """`TABLE` or `TABLE.COLUMN`."""
    comparison: str | None
    threshold: float

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _PREDICTION.fullmatch(text)):
            raise ValueError(
                "write count(TABLE), or sum, mean, min or max of TABLE.COLUMN, optionally "
                "compared with a number, as in `sum(sales.amount) > 100`"
            )
        return cls(found[1].lower(), found[2].strip(), found[3], float(found[4] or 0))


class QuestionConfig(Section):
    """Makes the rows and their labels from the events of `related.tables`."""

    for_each: str | None = None
    """The table whose rows the question is asked of."""
    predict: str | None = None
    """`count(TABLE)`, or `sum`, `mean`, `min` or `max` of `TABLE.COLUMN`, optionally compared with
    a number."""
    over: Duration | None = None
    """How far ahead the outcome reaches."""
    every: Duration | None = None
    """The time between two rows of an entity. Default: `over`."""
    active_within: Duration | None = None
    """Ask only of entities with an event this recent. Default: with any earlier event."""
    link: str | None = None
    """The column to follow, where the predicted table has several links to `for_each`."""

    @field_validator("predict")
    @classmethod
    def _parses(cls, text: str | None) -> str | None:
        if text is not None:
            Prediction.parse(text)
        return text

    @field_validator("over", "every", "active_within")
    @classmethod
    def _lasts(cls, duration: timedelta | None) -> timedelta | None:
        if duration is not None and not duration:
            raise ValueError("must be longer than 0")
        return duration

    @property
    def is_asked(self) -> bool:
        return bool(self.for_each or self.predict or self.over)
