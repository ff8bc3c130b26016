"""Combinations of mined pairs."""
