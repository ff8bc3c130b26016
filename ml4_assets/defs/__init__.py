"""The defs."""
