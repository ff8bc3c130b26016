"""`ml4 sql`."""

import csv
import shutil
import sys
from pathlib import Path

import click
import duckdb

from ml4_assets.cli.options import home_option
from ml4_assets.errors import InputError
from ml4_assets.spreadsheet import inert
from ml4_assets.store.catalogue import open_views


@click.command()
@click.argument("query")
@home_option
def command(query: str, home: Path) -> None:
    """Query the store: a table on a terminal, CSV when piped.

    Each experiment is a schema and each asset a view, as in `ml4 sql "FROM demo.measures"`.
    """
    with open_views(home) as connection:
        try:
            result = connection.sql(query)
            if result is None:  # a statement such as COPY
                return
            if sys.stdout.isatty():
                result.show(max_width=shutil.get_terminal_size().columns, max_rows=100)
            else:
                _write_csv(result)
        except duckdb.CatalogException as error:
            raise InputError(
                f"{error}\n`ml4 sql 'SHOW ALL TABLES'` lists what {home} has."
            ) from error
        except duckdb.Error as error:
            raise InputError(str(error)) from error


def _write_csv(result: duckdb.DuckDBPyRelation) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(inert, result.columns))
    for row in result.select("COLUMNS(*)::VARCHAR").iter_rows():
        writer.writerow(map(inert, row))
