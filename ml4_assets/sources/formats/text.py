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
_WORD = re.compile(rb"[@-\xff]{3,}|[\x80-\xff]{2}")
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "euc-jp", "cp949"),
)
# An encoding is in the running if it has this share of the likeliest one's confidence.
_CLOSE = 0.65
_CODECS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}


def open_bytes(path: Path) -> BinaryIO:
    """Open a file, unpacking it on the way if it is compressed."""
    file = path.open("rb")
    start = file.peek(8)
    for magic, codec in _CODECS.items():
        if start.startswith(magic):
            return cast(BinaryIO, pa.CompressedInputStream(file, codec))
    return file


def encoding_of(dialect: Dialect, stated: str | None) -> str:
    """Name the encoding, from the first part of the file that is not ASCII."""
    with open_bytes(dialect.path) as stream:
        while (sample := stream.read(_SCAN_BYTES)).isascii() and b"\0" not in sample[:4]:
            if not sample or (b"\n" not in sample and b"\r" not in sample):
                return "utf-8"
        sample += stream.read(_SCAN_BYTES).partition(b"\n")[0]  # so that no character is cut
    import chardet

    # Among a table's digits and English, the few words that tell encodings apart would be drowned.
    words = b" ".join(word for word in dict.fromkeys(_WORD.findall(sample)) if not word.isascii())
    text = sample[:1024] if b"\0" in sample[:8] else words
    guesses = chardet.detect_all(text, True, include_encodings=_CANDIDATES, compat_names=False)
    found, least = guesses[0]["encoding"] or "no text", _CLOSE * guesses[0]["confidence"]
    if text and found.startswith("utf"):
        return found.removesuffix("-sig")
    # Any other guess may differ from one file to the next, so it is only ever suggested.
    close = (g["encoding"] for g in guesses if g["encoding"] and g["confidence"] >= least)
    if stated or text.decode("cp1252", "replace") in (text.decode(e, "replace") for e in close):
        return stated or "cp1252"
    raise InputError(
        f"{dialect.name!r} is no table, or is not plainly text in UTF-8, UTF-16 or cp1252. Save it "
        f"as CSV in UTF-8, or set source.encoding: it looks like {found}."
    )


def lines_of(dialect: Dialect) -> Iterator[str]:
    """Yield each line of a text file, with its line end."""
    encoding = "utf-8-sig" if dialect.encoding == "utf-8" else dialect.encoding
    with io.TextIOWrapper(open_bytes(dialect.path), encoding, newline="") as text:
        number = 1
        while line := text.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise dialect.too_long(number)
            yield line
            number += 1
