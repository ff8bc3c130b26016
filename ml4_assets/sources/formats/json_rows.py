"""JSON Lines, or one JSON array, with an object for each row."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ml4_assets.columns.cells import text_of
from ml4_assets.columns.names import column_names
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import BLOCK_CELLS, Block, Dialect
from ml4_assets.sources.formats.text import encoding_of, lines_of
from ml4_assets.sources.source import Wanted


def read_json(dialect: Dialect, source: Location, wanted: Wanted) -> Iterator[Block]:
    dialect.encoding = encoding_of(dialect, source.encoding)
    objects, keys = _objects(dialect), dict[str, None]()
    while True:
        chunk = []
        for line, row in objects:
            if not row.keys() <= keys.keys():
                keys |= dict.fromkeys(row)
                dialect.check_width(len(keys))
            chunk.append((line, row))
            if len(chunk) * len(keys) >= BLOCK_CELLS:
                break
        if not (chunk and keys):
            break
        arrays = [pa.array([text_of(row.get(k)) for _, row in chunk], pa.string()) for k in keys]
        lines = np.array([line for line, _ in chunk])
        yield Block.of(dialect, column_names(list(keys)), arrays, lines)
    if not keys:
        raise InputError(f"{dialect.name!r} is empty. Export it again, or remove it.")


def _objects(dialect: Dialect) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the objects of a file that has one on each line, or one array of them."""
    lines, n_rows = lines_of(dialect), 0
    for line, text in enumerate(lines, start=1):
        if not text.strip():
            continue
        array = text.lstrip().startswith("[")
        try:
            parsed = json.loads(text + "".join(lines) if array else text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"There is no valid JSON in {dialect.place(line)}: {error}. "
                "Write one object on each line, or one array of objects."
            ) from error
        for row in parsed if array else [parsed]:
            if not isinstance(row, dict):
                raise InputError(
                    f"There is a value that is no JSON object in {dialect.place(line)}. "
                    'Write each row as {"column": value, ...}.'
                )
            n_rows += 1
            yield line, row
    if n_rows == 1 and not array and row and all(isinstance(v, dict | list) for v in row.values()):
        raise InputError(
            f"{dialect.name!r} is one object with the rows inside it. Write an object on each "
            'line, or one array of them, as pandas does with to_json(orient="records").'
        )
