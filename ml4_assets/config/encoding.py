"""How categories, text and the values that parsers read become numbers."""

from typing import Literal, Self

from pydantic import (
    Field,
    NegativeInt,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from ml4_assets.config.section import Section, Share

EncoderCode = Literal["TE", "WE", "ME", "JS", "LO", "CN", "GM"]
ContrastCode = Literal["BD", "HE", "SE"]
Encoding = Literal["ordinal", "label", "onehot", "dummy", "binary", "hash", "target", "embedding"]


class TargetEncodingConfig(Section):
    """The encoders applied to every categorical."""

    target_encoders: list[EncoderCode] = ["TE", "CN"]
    """Codes for classification. An empty list turns target encoding off."""
    enable_regression_target_encoding: bool = True
    """Whether regression gets twins."""
    regression_target_encoders: list[EncoderCode] = ["TE", "CN"]
    """Codes for regression. `WE` is skipped."""
    te_min_samples_leaf: int = 3
    """The level size at which `TE` gives a level's own mean half the weight."""
    te_smoothing: PositiveFloat = 4
    """The width of `TE`'s sigmoid, in rows."""
    relative_to_period: bool = True
    """In a forward run, encode each label's difference from the mean of its own span of time."""
    m_estimate_prior_count: NonNegativeFloat = 20
    """`ME`'s pseudo-count."""
    gm_exact: bool = False
    """Fit `GM`'s full model on any column. 1,000 levels take it 20 seconds a fold."""
    contrast_encoders: list[ContrastCode] = []
    """Backward-difference, Helmert and sum codings."""
    contrast_max_levels: PositiveInt = 20
    """A column with more levels gets no contrast coding."""


class EncodingConfig(Section):
    """Encodings chosen by family and number of levels, beside the shared twins."""

    strategy: Literal["shared", "model_aware"] = "model_aware"
    """`shared` gives every family the twins and declared orders alone, whatever the overrides."""
    ordinal_orders: dict[str, list[str]] = {}
    """The levels of ordered columns, lowest first. Ordered types and common scales need none."""
    overrides: dict[str, Encoding] = {}
    """The encoding of a column for every family, whatever its number of levels."""
    low_cardinality: PositiveInt = 10
    """Up to here, linear models get dummies and networks one-hot columns."""
    medium_cardinality: PositiveInt = 100
    """Up to here, linear models and neighbours get one-hot columns."""
    high_cardinality: PositiveInt = 1000
    """Up to here, trees get labels."""
    max_categories: int = Field(default=50, ge=2)
    """The most one-hot columns per categorical. Other levels are pooled."""
    min_frequency: Share = 0.01
    """Above `low_cardinality`, a level with a smaller share of rows is pooled."""
    use_frequency_order: bool = True
    """Number labels from the commonest level down, rather than alphabetically."""
    unknown_value: NegativeInt = -1
    """The label of a level that training never saw, and the rank of one outside its order."""
    n_components: PositiveInt = 32
    """Hash buckets."""
    linear_smoothing: PositiveFloat | None = None
    """Gives linear models a target encoding with this pseudo-count. Default: the twin, else 10."""
    tree_smoothing: PositiveFloat | None = None
    """Gives trees a target encoding with this pseudo-count. Default: the twin, else 20."""


class TextConfig(Section):
    """Text, token lists, misspelt categories and embeddings."""

    text_svd_dim: NonNegativeInt = 4
    """Topics per `text_domain` column. 0 builds none."""
    add_text_linear: bool = True
    """Whether to add a cross-fitted linear model's reading of the `text_domain` columns."""
    text_linear_penalty: PositiveFloat = 3
    """That model's ridge penalty."""
    add_category_spelling: bool = True
    """Whether that model also reads categoricals with more than 40 levels made of words."""
    category_svd_dim: NonNegativeInt = 0
    """Topics of character runs for each of those categoricals. 0 builds none."""
    token_separator: str | None = Field(default=None, min_length=1)
    """Parts the lists in `mt_domain` and `wt_domain`. Default: found in each column's values."""
    weighted_token_dim: PositiveInt = 8
    """Factors per `wt_domain` column."""
    gamma_poisson_dim: PositiveInt = 10
    """Topics per `gp_domain` column."""
    minhash_dim: PositiveInt = 16
    """Fingerprints per `dirty_domain` column."""
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face hub name, or a folder, with `tokenizer.json` and `onnx/model.onnx`."""
    embedding_dim: PositiveInt = 32
    """Principal components kept per `embedding_domain` column."""


class DomainsConfig(Section):
    """Reference data and regions for the parsers."""

    geoip_city_database: str | None = None
    """The path of a MaxMind City or Country `.mmdb` file, which places IP addresses."""
    geoip_asn_database: str | None = None
    """The path of a MaxMind ASN `.mmdb` file, which names the owners of IP addresses."""
    phone_region: str = "US"
    """The two-letter country of phone numbers that are written without a calling code."""
    holiday_country: str | None = None
    """The country, such as `US`, whose public holidays give each date an `_IS_HOLIDAY` flag."""
    holiday_subdivision: str | None = None
    """A state or region of that country, such as `CA` or `ENG`, whose own holidays count too."""

    @field_validator("phone_region")
    @classmethod
    def _region_has_phones(cls, region: str) -> str:
        if region != "US":  # a saved config names the default, and loading it should stay light
            import phonenumbers

            if region not in phonenumbers.SUPPORTED_REGIONS:
                raise ValueError(f"{region!r} is no country code; use two capitals, such as GB")
        return region

    @model_validator(mode="after")
    def _calendar_exists(self) -> Self:
        country, subdivision = self.holiday_country, self.holiday_subdivision
        if country is None and subdivision is None:
            return self
        import holidays

        known = holidays.list_supported_countries()
        if country not in known:
            raise ValueError(f"set holiday_country to a code such as US or DE, not {country!r}")
        if subdivision is not None and subdivision not in known[country]:
            choices = ", ".join(known[country]) or "none"
            raise ValueError(f"{country} has no subdivision {subdivision!r}; it has {choices}")
        return self
