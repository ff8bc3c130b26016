"""Run a parser on a few values, and write small MaxMind databases."""

import numpy as np
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from ml4_assets.columns import Columns, Levels
from ml4_assets.columns.values import to_levels

CITIES = {
    "81.2.69.0/24": {
        "country": {"iso_code": "GB"},
        "subdivisions": [{"iso_code": "ENG"}],
        "city": {"names": {"en": "London"}},
        "location": {"latitude": 51.5142, "longitude": -0.0931},
    },
    "216.160.83.0/24": {
        "country": {"iso_code": "US"},
        "subdivisions": [{"iso_code": "WA"}],
        "location": {"latitude": 47.2513, "longitude": -122.3149},
    },
    "89.160.20.0/24": {"continent": {"code": "EU"}},
}
OWNERS = {"8.8.8.0/24": {"autonomous_system_number": 15169, "autonomous_system_organization": "G"}}


def write_database(path, records):
    writer = MMDBWriter()
    for network, record in records.items():
        writer.insert_network(IPSet([network]), record)
    writer.to_db_file(str(path))
    return str(path)


def cells(*values):
    return Columns({"c": to_levels(np.array(values, dtype=object))})


def listed(column):
    if isinstance(column, Levels):
        return list(column.strings())
    return [None if np.isnan(number) else number for number in column]


def fields(step, value):
    """Return what a parser of the column ``c`` gives for one cell, by field."""
    produced = step.fit_transform(cells(value))
    return {name.removeprefix("c_"): listed(column)[0] for name, column in produced.items()}
