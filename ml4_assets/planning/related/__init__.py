"""Plan features from related tables: read the `schema`, walk its `paths`, and `search` them.

A `question` makes the rows themselves from the events.
"""
