"""Steps from the user's own packages."""

from pydantic import JsonValue

from ml4_assets.config.section import Section


class CustomStep(Section):
    step: str
    """`package.module:Class`, or an entry point of the group `ml4_assets.steps`."""
    params: dict[str, JsonValue] = {}
    """The values of its fields."""


class CustomConfig(Section):
    """Your own steps, which are planned and checked like the others."""

    steps: list[CustomStep] = []
    """Each is `{step: package.module:Class, params: {...}}`. One may read an earlier one."""
