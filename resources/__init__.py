"""Dagster resources: what the launchpad can set for a run, and the store's IO manager."""
