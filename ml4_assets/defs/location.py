"""The code location that Dagster loads: the home in ML4_HOME, or else the current folder."""

import os

from ml4_assets.defs.definitions import build_definitions

defs = build_definitions(os.environ.get("ML4_HOME", "."))
