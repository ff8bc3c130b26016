"""Applies stored models to later rows, and measures how they did."""
