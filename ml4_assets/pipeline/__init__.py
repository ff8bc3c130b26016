"""The stages in order, and fit()."""
