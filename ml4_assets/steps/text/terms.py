"""Strings as counts of hashed terms."""

import re
import unicodedata
from typing import Literal
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from ml4_assets.columns import Ints, Strings
from ml4_assets.steps.text.bags import Bags, once_per_column

Unit = Literal["words", "characters"]
"""Words and pairs of words, or runs of two to four characters."""
Hashes = NDArray[np.uint32]

# Chinese and Japanese have no spaces, so each character stands for a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{UNSPACED}]+|[{UNSPACED}!?]")
THAI_AND_KIN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
"""Thai, Lao, Burmese and Khmer, which have no spaces either."""
# To `regex`, unlike `re`, the vowel signs of Indic and other scripts are parts of a word.
_WHOLE_WORD = regex.compile(
    rf"[^\W{UNSPACED}{THAI_AND_KIN}]+|[{UNSPACED}{THAI_AND_KIN}!?\p{{So}}]\p{{M}}*"
)
_RUN_LENGTHS = {"words": (1, 2), "characters": (2, 3, 4)}
_MIXER = np.uint32(0x9E3779B1)
_CHUNK = 2048


@once_per_column
def terms_of(values: Strings, unit: Unit, keep_marks: bool = True) -> Bags:
    """Return each string's terms, by ascending hash, weighted by 1 + ln(count)."""
    chunks = [
        _distinct_terms(values[first : first + _CHUNK], unit, keep_marks, first)
        for first in range(0, len(values) or 1, _CHUNK)
    ]
    pairs, counts = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
    starts = np.searchsorted(pairs >> 32, np.arange(len(values) + 1))
    keys, columns = pairs.astype(np.uint32), np.arange(len(pairs))
    if len(values) > 1:
        keys, columns = np.unique(keys, return_inverse=True)
    return Bags(keys, starts, columns.astype(np.int32), 1 + np.log(counts, dtype=np.float32))


def _distinct_terms(values: Strings, unit: Unit, keep_marks: bool, first: int) -> tuple[Ints, Ints]:
    """Return each ``string << 32 | term`` that occurs, in order, and how often."""
    folded = [unicodedata.normalize("NFKC", value).casefold() for value in values]
    hashes, sizes = _words(folded, keep_marks) if unit == "words" else _characters(folded)
    owners = np.arange(first << 32, (first + len(values)) << 32, 1 << 32).repeat(sizes)
    # A run's hash is the shorter run's, mixed with its last unit. It counts only if its first
    # and last units are in the same string.
    runs, found = hashes, []
    for length in range(1, _RUN_LENGTHS[unit][-1] + 1):
        if length > 1:
            runs = runs[:-1] * _MIXER + hashes[length - 1 :]
        if length in _RUN_LENGTHS[unit]:
            owner = owners[length - 1 :]
            found.append((owner | runs)[owner == owners[: len(runs)]])
    return np.unique(np.concatenate(found), return_counts=True)


def _words(texts: list[str], keep_marks: bool) -> tuple[Hashes, list[int]]:
    found = ((_WHOLE_WORD if keep_marks and not t.isascii() else _WORD).findall(t) for t in texts)
    words = [" ".join(text).encode().split() for text in found]
    hashes = np.array([crc32(word) for text in words for word in text], dtype=np.uint32)
    return hashes, list(map(len, words))


def _characters(texts: list[str]) -> tuple[Hashes, list[int]]:
    padded = [f" {' '.join(text.split())} " for text in texts]
    encoded = "".join(padded).encode("utf-32-le", "replace")
    return np.frombuffer(encoded, dtype="<u4"), list(map(len, padded))
