"""The code location that `ml4 ui` loads: the home in ML4_HOME, or else the current folder."""

import os

import dagster as dg

from ml4_assets.defs.definitions import build_definitions

defs = dg.Definitions.merge(
    build_definitions(os.environ.get("ML4_HOME", "."), is_guest=False),
    # A process for each step would import the ML libraries and read the rows anew each time.
    dg.Definitions(executor=dg.in_process_executor),
)
