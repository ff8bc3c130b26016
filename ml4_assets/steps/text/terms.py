"""Strings as counts of hashed terms, and the weights of the terms that some rows share."""

import re
import unicodedata
from typing import Any, Literal
from zlib import crc32

import numpy as np
import pandas as pd
import regex
from numpy.typing import NDArray

from ml4_assets.archive import stored
from ml4_assets.columns import Ints, Levels, Strings
from ml4_assets.steps import runs
from ml4_assets.steps.text.bags import Bags, Sparse, once_per_column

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
    if len(values) == 1:  # whose terms need no owner, and no second numbering
        keys, counts = _counted(list(_runs(values, unit, keep_marks)[0].values()))
        starts, columns = np.array([0, len(keys)]), np.arange(len(keys))
    else:
        chunks = [
            _distinct_terms(values[first : first + _CHUNK], unit, keep_marks, first)
            for first in range(0, len(values) or 1, _CHUNK)
        ]
        pairs, counts = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
        starts = np.searchsorted(pairs >> 32, np.arange(len(values) + 1))
        columns, keys = pd.factorize(pairs.astype(np.uint32), sort=True)
    return Bags(keys, starts, columns.astype(np.int32), 1 + np.log(counts, dtype=np.float32))


def _distinct_terms(values: Strings, unit: Unit, keep_marks: bool, first: int) -> tuple[Ints, Ints]:
    """Return each ``string << 32 | term`` that occurs, in order, and how often."""
    runs, sizes = _runs(values, unit, keep_marks)
    owners = np.arange(first << 32, (first + len(values)) << 32, 1 << 32).repeat(sizes)
    # A run counts only if its first and last units are in the same string.
    ends = ((owners[length - 1 :], hashes) for length, hashes in runs.items())
    return _counted([(end | hashes)[end == owners[: len(hashes)]] for end, hashes in ends])


def _runs(values: Strings, unit: Unit, keep_marks: bool) -> tuple[dict[int, Hashes], list[int]]:
    """Hash the runs of each length in the strings put end to end, and count each one's units."""
    folded = [unicodedata.normalize("NFKC", value).casefold() for value in values.tolist()]
    hashes, sizes = _words(folded, keep_marks) if unit == "words" else _characters(folded)
    runs = {1: hashes}
    for length in range(1, _RUN_LENGTHS[unit][-1]):
        # The shorter run's hash, mixed with the last unit.
        runs[length + 1] = runs[length][:-1] * _MIXER + hashes[length:]
    return {length: runs[length] for length in _RUN_LENGTHS[unit]}, sizes


def _counted(parts: list[Ints]) -> tuple[Ints, Ints]:
    """What `np.unique` gives with counts, in a third of its calls."""
    found = np.concatenate(parts)
    found.sort()
    is_new = np.empty(len(found) + 1, np.bool_)
    is_new[0] = is_new[-1] = True
    np.not_equal(found[1:], found[:-1], out=is_new[1:-1])
    edges = is_new.nonzero()[0]
    return found.take(edges[:-1]), edges[1:] - edges[:-1]


def _words(texts: list[str], keep_marks: bool) -> tuple[Hashes, list[int]]:
    found = ((_WHOLE_WORD if keep_marks and not t.isascii() else _WORD).findall(t) for t in texts)
    words = [" ".join(text).encode().split() for text in found]
    hashes = np.array([crc32(word) for text in words for word in text], dtype=np.uint32)
    return hashes, list(map(len, words))


def _characters(texts: list[str]) -> tuple[Hashes, list[int]]:
    padded = [f" {' '.join(text.split())} " for text in texts]
    encoded = "".join(padded).encode("utf-32-le", "replace")
    return np.frombuffer(encoded, dtype="<u4"), list(map(len, padded))


@stored("tfidf")
class TfIdf:
    """Weighs the commonest terms of a column. A repeated string counts as one document."""

    keeps_marks = False
    """One stored by release 0.2 broke words at their vowel signs, and goes on doing so."""

    def __init__(self, column: Levels, unit: Unit, max_terms: int) -> None:
        terms = terms_of(column.values, unit, True).held_by(column)
        spread = np.bincount(terms.columns, minlength=len(terms.keys))
        kept = np.flatnonzero(spread > 1)
        kept = np.sort(kept[np.argsort(-spread[kept], kind="stable")[:max_terms]])
        self.unit, self.keeps_marks = unit, True
        # A last key of weight 0 gives every search a place to land.
        self.keys = np.append(terms.keys[kept], np.uint32(2**32 - 1))
        self.idf = np.append(1 + np.log((1 + len(terms)) / (1 + spread[kept])), 0).astype(
            np.float32
        )

    @property
    def size(self) -> int:
        return len(self.keys)

    @property
    def is_empty(self) -> bool:
        return self.size == 1

    def weigh(self, column: Levels) -> tuple[Sparse, Ints]:
        """Return a vector of unit length per value held, and each row's vector (-1 if missing)."""
        from scipy.sparse import csr_array

        weights, terms, starts = self._entries(column)
        vectors = csr_array((weights, terms, starts), shape=(len(starts) - 1, self.size))
        return vectors, column.compact().codes

    def products(self, column: Levels, coefficients: NDArray[np.float32]) -> list[NDArray[Any]]:
        """Multiply `weigh`'s vectors by a column per slot, with no SciPy: slots by values."""
        weights, terms, starts = self._entries(column)
        by_slot = coefficients.take(terms, axis=0).T * weights
        return [runs.sums(by_slot[slot], starts) for slot in range(len(by_slot))]

    def _entries(self, column: Levels) -> tuple[NDArray[Any], Ints, Ints]:
        terms = terms_of(column.values, self.unit, self.keeps_marks).held_by(column)
        found = self.keys.searchsorted(terms.keys)
        idf = self.idf.take(found)
        idf[self.keys.take(found) != terms.keys] = 0
        weights = terms.weights * idf.take(terms.columns)
        squares = runs.sums((weights * weights).astype(np.float64), terms.starts)
        lengths = np.sqrt(np.maximum(squares, 1.0)).astype(np.float32)
        weights /= lengths if len(terms) == 1 else lengths.repeat(np.diff(terms.starts))
        return weights, found.take(terms.columns), terms.starts
