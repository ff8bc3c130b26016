"""The stages run against a home's store, partition by partition. Nothing here needs Dagster."""
