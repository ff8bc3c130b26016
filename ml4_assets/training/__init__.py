"""The fold loop and the model families: the only code that imports AutoGluon."""
