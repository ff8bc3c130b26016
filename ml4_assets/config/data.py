"""What each column is, and what must never be on both sides of a split."""

import re
from datetime import timedelta
from functools import cache
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from ml4_assets.config.section import Duration, Section
from ml4_assets.errors import quoted

ProblemType = Literal["binary", "multiclass", "regression"]
Label = bool | int | float | str


def _known_zone(zone: str) -> str:
    if not re.fullmatch(r"mixed|[-+][01]\d:[0-5]\d", zone) and zone not in zone_names():
        raise ValueError("write a name such as Europe/Paris, an offset such as '+01:00', or mixed")
    return zone


zone_names = cache(available_timezones)
TimeZone = Annotated[str, AfterValidator(_known_zone)]


class DataConfig(Section):
    """The target and the role of each column. A column listed nowhere gets an inferred role."""

    target_column: str | None = None
    """The column to predict."""
    problem_type: ProblemType | None = None
    """Inferred from the target's values when left out."""
    positive_class: Label | None = None
    """The class that a binary model ranks for. Default: the one that sorts last."""
    id_column: str | None = None
    """Names a row: a later row with the same id replaces the earlier one. Never a feature."""
    weight_column: str | None = None
    """Non-negative sample weights, used in training and in measures. Never a feature."""
    exposure_column: str | None = None
    """How much a row's count or amount was observed over. Predictions scale with it."""
    num_features: list[str] = []
    """Quantities."""
    cat_features: list[str] = []
    """Categories, whether spelled as text or as integers."""
    date_columns: list[str] = []
    """Dates and timestamps."""
    date_formats: dict[str, str] = {}
    """For each date column not stored as dates: a strptime format, `excel`, `unix` or `unix_ms`."""
    time_zones: dict[str, TimeZone] = {}
    """The clock of a date column's calendar parts: a name such as `Europe/Paris`, or each row's own
    offset, given as the usual one (`+01:00`) or as `mixed`."""
    local_time_columns: list[str] = []
    """Those of `time_zones` that may be written without a zone, and get no warning for it."""
    decimal_marks: dict[str, Literal[".", ",", "h:mm", "m:ss"]] = {}
    """For each numeric column stored as text: its decimal mark, or for a time of day or a duration,
    which is read as seconds, `h:mm` or `m:ss`."""
    drop_columns: list[str] = []
    """Columns that nothing may learn from."""
    key1: str | None = None
    """An entity key, such as a customer, whose fan-out `entity_cardinality` counts."""
    key2: str | None = None
    """A second entity key."""
    text_domain: list[str] = []
    """Free text."""
    mt_domain: list[str] = []
    """Lists of tokens, such as tags: `red|sale|new`."""
    wt_domain: list[str] = []
    """Lists of weighted tokens: `jazz:0.7,rock:0.3`."""
    dirty_domain: list[str] = []
    """Misspelt categories, encoded as MinHash fingerprints."""
    gp_domain: list[str] = []
    """Misspelt categories, encoded as Gamma-Poisson topics."""
    embedding_domain: list[str] = []
    """Text to pass through a sentence model."""
    vector_domain: list[str] = []
    """Lists or arrays of numbers: `[0.2, 1.5]`."""
    json_domain: list[str] = []
    """JSON objects, dicts or structs, whose fields become columns."""
    quantity_domain: list[str] = []
    """Numbers with a unit, a bound or a range: `12 kg`, `$1.2M`, `<0.5`, `18-24`."""
    email_domain: list[str] = []
    """Email addresses."""
    url_domain: list[str] = []
    """URLs."""
    ip_domain: list[str] = []
    """IPv4 and IPv6 addresses."""
    useragent_domain: list[str] = []
    """User-agent strings."""
    device_info_domain: list[str] = []
    """JSON objects that describe a device."""
    names_domain: list[str] = []
    """Personal names."""
    address_domain: list[str] = []
    """US street addresses."""
    zip_domain: list[str] = []
    """US ZIP codes."""
    phone_domain: list[str] = []
    """Phone numbers."""
    creditcard_domain: list[str] = []
    """Payment card numbers."""
    iban_domain: list[str] = []
    """IBANs."""
    vat_domain: list[str] = []
    """VAT numbers."""

    def declared_columns(self) -> set[str]:
        """Return the columns that have a role: numbers, dates and strings."""
        return {*self.num_features, *self.date_columns, *self.string_columns()}

    def string_columns(self) -> list[str]:
        """Return the columns read as strings: categories, keys and every domain."""
        keys = [name for name in (self.key1, self.key2) if name]
        return sorted({*self.cat_features, *keys, *self.domain_columns()})

    def domain_columns(self) -> set[str]:
        """Return the columns that a parser or a text encoder reads."""
        return {name for role in DOMAIN_ROLES for name in getattr(self, role)}

    def account_columns(self) -> set[str]:
        """Return the columns of card numbers and IBANs, which no model may hold in the clear."""
        return {*self.creditcard_domain, *self.iban_domain}

    @model_validator(mode="after")
    def _one_kind_per_column(self) -> Self:
        numbers, dates = set(self.num_features), set(self.date_columns)
        if both := (numbers & dates) | ((numbers | dates) & set(self.string_columns())):
            raise ValueError(
                f"{quoted(sorted(both))} cannot be more than one of number, date and string; "
                "list each column under one kind"
            )
        return self


DOMAIN_ROLES = tuple(name for name in DataConfig.model_fields if name.endswith("_domain"))


class SplitConfig(Section):
    """The isolation rule, which the holdout, the bag, the inner folds and every probe follow."""

    group_column: str | None = None
    """Rows that share a value stay on one side of every split. Never a feature."""
    time_column: str | None = None
    """Training rows are strictly earlier than the rows that judge them."""
    holdout_fraction: float = Field(default=0.2, gt=0, le=0.5)
    """The share of rows kept back for the reported score."""
    holdout_column: str | None = None
    """Marks your own holdout rows, with true, 1 or `test`. Never a feature."""
    fold_column: str | None = None
    """Names each row's fold, for your own folds. The holdout is whole folds. Never a feature."""
    label_delay: Duration = timedelta(0)
    """How long after a row's time its label is final. Every forward cut leaves this gap."""
    seed: NonNegativeInt = 0
    """Draws the holdout. Nothing outside this section and the data moves it."""
