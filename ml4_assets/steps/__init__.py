"""One file per step kind, in a folder per family; the registry; the chain."""
