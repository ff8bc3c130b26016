"""Benchmarks: run them from the checkout, as in ``python -m benchmarks.accuracy TASKS``."""
