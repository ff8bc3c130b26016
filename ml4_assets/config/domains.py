"""Settings of the domain parsers."""

from typing import Self

from pydantic import field_validator, model_validator

from ml4_assets.config.section import Section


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
