"""The only code that imports AutoGluon."""
