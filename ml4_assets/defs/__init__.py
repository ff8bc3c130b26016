"""Experiments as Dagster definitions. The logic lives in `operations`."""
