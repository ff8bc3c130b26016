"""Measures, checks and drift."""
