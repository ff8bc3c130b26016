"""Type a whole column of Arrow text at once, which is the quick way for a tidy file.

A cast gives ``None`` unless it reads every cell as `cells` would. `spelling` then takes over.
"""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.columns import Bools, Floats, Ints, Times
from ml4_assets.columns.cells import NULLS, number, text_of
from ml4_assets.columns.values import distinct, iso_offsets
from ml4_assets.columns.zones import spelled_offset
from ml4_assets.sources.blocks import text_bounds, text_bytes
from ml4_assets.sources.spelling import LARGEST_EXACT, MARKS, PADDED

_NULLS = pa.array(sorted({case(n) for n in NULLS for case in (str.lower, str.upper)} | {"NaN"}))
# What else stands for a missing number or date, often enough to be worth the quick way.
_GAPS = pa.concat_arrays([_NULLS, pa.array(["NA", "na", "None", "NaT", "?", "-", "."])])
_SAMPLE = 256


def sample(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Take some of the cells that are not empty, from the start, the middle and the end."""
    if len(text) <= 3 * _SAMPLE:
        return text
    starts = (0, len(text) // 2, len(text) - _SAMPLE)
    some = pa.chunked_array([c for at in starts for c in text.slice(at, _SAMPLE).chunks])
    some = _blanked(some, _GAPS).drop_null()
    return some if len(some) >= _SAMPLE else text


def _blanked(text: pa.ChunkedArray, words: pa.Array) -> pa.ChunkedArray:
    """Make the cells that are one of ``words`` null."""
    gaps = pc.is_in(text, words)
    return pc.if_else(gaps, None, text) if pc.any(gaps).as_py() else text


def without_nulls(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Make `null`, `NaN` and the like missing."""
    # Each of them has an n or N, so a column without that letter needs no search.
    lettered = any(np.any(text_bytes(chunk) | 32 == ord("n")) for chunk in text.chunks)
    return _blanked(text, _NULLS) if lettered else text


def _cast(text: pa.ChunkedArray, *kinds: pa.DataType) -> pa.ChunkedArray | None:
    """Cast to the first type that takes every cell. A cast is slow to fail, so try a few first."""
    first = _blanked(text.slice(0, _SAMPLE), _GAPS)
    for kind in kinds:
        try:
            first.cast(kind)
            cast = pa.chunked_array([_cast_chunk(chunk, kind) for chunk in text.chunks], kind)
        except pa.ArrowInvalid:
            continue
        return cast if cast.null_count < len(cast) else None
    return None


def _cast_chunk(text: pa.StringArray, kind: pa.DataType) -> pa.Array:
    characters = text_bytes(text)
    if characters.max(initial=0) > ord("9"):
        if pa.types.is_integer(kind) and np.any(characters | 32 == ord("x")):
            raise pa.ArrowInvalid("Arrow would read this as hexadecimal")
        # Looking only at cells that start with a letter saves hashing them all.
        worded = _byte_at(text, 0) > ord("9")
        if worded.any() and pc.all(pc.is_in(text.filter(worded).drop_null(), _GAPS)).as_py():
            text = _masked(text, worded)
    try:
        return text.cast(kind)
    except pa.ArrowInvalid:
        return _blanked(text, _GAPS).cast(kind)


def _masked(text: pa.StringArray, missing: Bools) -> pa.StringArray:
    """Mark cells as missing without copying the text."""
    valid = np.pad(~missing, (text.offset, 0))
    if text.null_count:
        valid[text.offset :] &= text.is_valid().to_numpy(zero_copy_only=False)
    buffers = [pa.py_buffer(np.packbits(valid, bitorder="little")), *text.buffers()[1:]]
    return pa.Array.from_buffers(pa.string(), len(text), buffers, offset=text.offset)


def _byte_at(text: pa.StringArray, position: int) -> Ints:
    """Return a byte of each cell, or whatever follows a cell that is too short to have it."""
    starts = text_bounds(text)[:-1]
    found: Ints = text_bytes(text).take(starts + (position - starts[0]), mode="clip")
    return found


def first_match(text: pa.ChunkedArray, pattern: str, having: str) -> str | None:
    """Find a cell that matches, skipping chunks with none of the characters in ``having``."""
    for chunk in text.chunks:
        if any((text_bytes(chunk) == ord(character)).any() for character in having):
            found = chunk.filter(pc.match_substring_regex(chunk, pattern))
            if len(found):
                return str(found[0])
    return None


def _has_padding(text: pa.StringArray) -> bool:
    """Tell whether a cell is ``PADDED``. Only those whose first bytes allow it meet the regex."""
    if len(text_bytes(text)) < 2:
        return False
    first = _byte_at(text, 0)
    if first.min() > ord("0"):
        return False
    second, lengths = _byte_at(text, 1), np.diff(text_bounds(text))
    suspects = (first == ord("0")) & (second >= ord("0")) & (lengths > 1) | (first == ord("+"))
    if (minus_zero := (first == ord("-")) & (second == ord("0"))).any():
        suspects |= minus_zero & (_byte_at(text, 2) >= ord("0"))
    return suspects.any() and bool(
        first_match(pa.chunked_array([text.filter(suspects)]), PADDED, "0+")
    )


def bare_numbers(text: pa.ChunkedArray, declared: bool) -> pa.ChunkedArray | None:
    """Read digits with a sign, a point or an exponent, if they are ``declared`` or lose nothing."""
    if not declared and any(map(_has_padding, text.slice(0, _SAMPLE).chunks)):
        return None
    numbers = _cast(text, pa.int64(), pa.float64())
    if numbers is None or declared:
        return numbers
    if any(map(_has_padding, text.chunks)):
        return None
    if pa.types.is_integer(numbers.type):
        return numbers
    low, high = pc.min_max(numbers).as_py().values()
    large = not max(-low, high) < LARGEST_EXACT
    return None if large and first_match(text, r"^-?\d{16,}(\.0+)?$", "123456789") else numbers


def proves_point(text: pa.ChunkedArray) -> bool:
    """Tell whether the first cells have a point that cannot be separating thousands."""
    first = text.slice(0, _SAMPLE).to_pylist()
    return any(
        cell and "." in cell and math.isnan(number(cell, ",")) and not math.isnan(number(cell))
        for cell in first
    )


def iso_times(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Read ISO 8601. Times with several offsets stay text, since no type holds them."""
    if not pa.types.is_string(text.type):
        return None
    times = _cast(text, pa.timestamp("us"), pa.timestamp("us", "UTC"))
    if times is None or not times.type.tz:
        return times
    text = pc.if_else(times.is_valid(), text, None)
    zone = only_zone(iso_offsets(text.drop_null(), times.drop_null().to_numpy()))
    return times.cast(pa.timestamp("us", zone)) if zone else text


def only_zone(offsets: Floats) -> str | None:
    return spelled_offset(offsets[0]) if np.all(offsets == offsets[0]) else None


def booleans(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    words = pa.array(["true", "false", None])
    for part in (text.slice(0, _SAMPLE), text):
        lowered = pc.ascii_lower(_blanked(part, _GAPS))
        if not pc.all(pc.is_in(lowered, words)).as_py():
            return None
    return pc.equal(lowered, "true") if lowered.null_count < len(text) else None


def spread(values: Floats | Times, codes: Ints) -> pa.ChunkedArray:
    """Give each row its cell's value. Numbers that are all whole become integers."""
    array = pa.array(values, from_pandas=True)
    if values.dtype.kind == "f":
        numbers = np.nan_to_num(values)
        if np.all((np.abs(numbers) <= LARGEST_EXACT) & (numbers == np.trunc(numbers))):
            array = array.cast(pa.int64())
    return pa.chunked_array([array.take(codes % len(values))])


def fits_float(numbers: pa.ChunkedArray) -> bool:
    return all(abs(end or 0) <= LARGEST_EXACT for end in pc.min_max(numbers).as_py().values())


def as_text(values: pa.ChunkedArray, spelling: str | None = None) -> pa.ChunkedArray:
    """Write values so that ``spelling`` reads them back."""
    kind = values.type
    if pa.types.is_string(kind) or pa.types.is_integer(kind) or getattr(kind, "tz", None):
        return values.cast(pa.string())
    codes, cells = distinct(values.to_pandas().array)
    text = pa.array(map(text_of, cells), pa.string())
    if spelling in MARKS:
        text = pc.replace_substring(text, ".", spelling)
    return pa.chunked_array([text.take(codes % len(cells))])
