"""Dagster resources: the experiment that a run works on, the store's IO manager, the notifier."""
