"""Measures, checks, drift and plots."""
