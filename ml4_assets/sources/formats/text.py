"""The encoding and the lines of a text file."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

import pyarrow as pa

from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import MAX_LINE, Dialect

_SCAN_BYTES = 1 << 20
_CODECS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}


def open_bytes(path: Path) -> BinaryIO:
    """Open a file, unpacking it on the way if it is compressed."""
    file = path.open("rb")
    start = file.peek(8)
    for magic, codec in _CODECS.items():
        if start.startswith(magic):
            return cast(BinaryIO, pa.CompressedInputStream(file, codec))
    return file


def encoding_of(dialect: Dialect, legacy: str) -> str:
    """Name the encoding, from the first part of the file that is not ASCII."""
    with open_bytes(dialect.path) as stream:
        while (sample := stream.read(_SCAN_BYTES)).isascii() and b"\0" not in sample[:4]:
            if not sample or (b"\n" not in sample and b"\r" not in sample):
                return "utf_8"
        # Whole lines, so that no character is cut in two.
        if b"\0" not in sample:
            sample += stream.read(_SCAN_BYTES).partition(b"\n")[0]
    from charset_normalizer import from_bytes
    from charset_normalizer.utils import iana_name

    allowed = ["utf_8", "utf_16", iana_name(legacy, strict=False)]
    marked = sample.startswith((b"\xff\xfe", b"\xfe\xff"))
    sample = sample[:1024] if marked else sample
    found = from_bytes(sample, cp_isolation=allowed, threshold=1e9, preemptive_behaviour=False)
    fitting = {name for match in found for name in match.could_be_from_charset}
    encoding = "utf_16" if marked else next((name for name in allowed if name in fitting), None)
    # No Western word has so many accents in a row, and no text has NUL for every other byte.
    garbled = encoding == "cp1252" and re.search(rb"[\x80-\x9f\xa1-\xff]{5}", sample)
    if not marked and b"\0" in sample[:4] and "16" in legacy:
        return legacy
    if encoding is None or garbled or (not marked and b"\0" in sample[:4]):
        raise InputError(
            f"{dialect.name!r} is no table, or is not text in UTF-8, UTF-16 or {legacy}. "
            "Save it as CSV in UTF-8, or set source.encoding (as in cp1251 or shift_jis)."
        )
    return encoding


def lines_of(dialect: Dialect) -> Iterator[str]:
    """Yield each line of a text file, with its line end."""
    encoding = "utf_8_sig" if dialect.encoding == "utf_8" else dialect.encoding
    with io.TextIOWrapper(open_bytes(dialect.path), encoding, newline="") as text:
        number = 1
        while line := text.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise dialect.too_long(number)
            yield line
            number += 1
