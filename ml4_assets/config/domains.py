"""Settings of the domain parsers."""

from ml4_assets.config.section import Section


class DomainsConfig(Section):
    """Reference data and regions for the parsers."""
