"""Writes a table of scores into a database, all of it or nothing."""

from collections.abc import Mapping

import pyarrow as pa

from ml4_assets.columns.names import name_key
from ml4_assets.errors import InputError, quoted
from ml4_assets.sources.databases.address import Address
from ml4_assets.sources.databases.database import find_table
from ml4_assets.sources.databases.engine import TableName


def write_rows(
    address: Address,
    name: str,
    batches: pa.RecordBatchReader,
    key_types: Mapping[str, str],
    append: bool = False,
) -> None:
    """Create the table, or replace the rows of one that has these very columns.

    Identifiers, which we hold as text, get back the ``key_types`` that they had, so that they join.
    """
    schema, keys = batches.schema, {name_key(column): kind for column, kind in key_types.items()}
    with address.connected(writing=True) as engine:
        if (table := find_table(engine, name)) is None:
            place, _, short = name.rpartition(".")
            table = TableName(place or None, short)
            types = {field.name: engine.type_name(field.type) for field in schema}
            texts = [field.name for field in schema if field.type == pa.string()]
            types |= {text: keys[name_key(text)] for text in texts if name_key(text) in keys}
            columns = ", ".join(f"{engine.quote(column)} {kind}" for column, kind in types.items())
            engine.execute(f"CREATE TABLE {engine.spell(table)} ({columns})")
        else:
            present = engine.types(engine.spell(table))
            if {*schema.names} - {*present} or (len(present) > len(schema) and not append):
                raise InputError(
                    f"The table {name!r} has the columns {quoted(present)}, and the scores have "
                    f"{quoted(schema.names)}. It was left as it is. Name another, or drop it."
                )
            if not append:
                engine.clear(table)
        engine.insert(table, batches)
        engine.commit()
