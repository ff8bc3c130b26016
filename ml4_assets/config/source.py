"""Where an experiment's rows come from."""

from ml4_assets.config.section import Section


class SourceConfig(Section):
    """The files of an experiment, and how to read them."""

    path: str | None = None
    """A file, a folder or a glob. A relative path starts at the home."""
