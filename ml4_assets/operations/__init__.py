"""Runs the stages against a home's store, partition by partition. Nothing here needs Dagster.

`experiment` is the place to start. Rows then pass through three folders:

- `source` reads the user's files once, and sorts their rows into partitions;
- `building` works out which assets are stale, and builds them;
- `scoring` applies a stored model to later rows, and measures it on them.
"""
