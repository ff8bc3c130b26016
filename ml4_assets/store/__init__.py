"""Assets at rest: one DuckDB file for each asset and partition, replaced whole or not at all."""
