"""From the user's files to each partition's raw rows.

`scan` keeps a copy of every source file in the store, and `scanned` serves rows from the copies.
"""
