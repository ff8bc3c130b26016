"""Joint categories, whose levels in a large batch are too many to spell and look up one by one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import count, repeat

import numpy as np
import pandas as pd

from ml4_assets.columns import Ints, Levels, Strings

Respell = Callable[[list[str]], Iterable[str]]

_PART = re.compile(r"((?:[^\\$]|\\.)*)\$", re.DOTALL)


class Joint(Levels):
    """What `joined` gives, but spelled only if a step asks for its codes or values."""

    def __init__(self, parts: Sequence[Levels]) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return len(self.parts[0])

    @property
    def codes(self) -> Ints:
        return self._spelled.codes

    @property
    def values(self) -> Strings:
        return self._spelled.values

    @property
    def is_spelled(self) -> bool:
        return "_spelled" in vars(self)

    @cached_property
    def _spelled(self) -> Levels:
        return joined(self.parts)


def escaped(value: str | None) -> str:
    """Spell a value so that no two combinations join to the same string."""
    return (value or "").replace("\\", "\\\\").replace("$", "\\$")


def as_part(column: Levels) -> Levels:
    """Spell each value, then missing."""
    return Levels(column.codes, np.array([*map(escaped, column.values.tolist()), ""], dtype=object))


def joined(parts: Sequence[Levels]) -> Levels:
    codes, rows = joint_codes(parts)
    spelled = [part.values[part.codes[rows]].tolist() for part in parts]
    return Levels(codes, np.array(list(map("$".join, zip(*spelled, strict=True))), dtype=object))


def joint_codes(operands: Sequence[Levels]) -> tuple[Ints, Ints]:
    """Number the combinations that occur, and give a row of each."""
    n_rows = len(operands[0])
    if n_rows <= 1:
        return (only := np.arange(n_rows, dtype=np.int32)), only
    codes = operands[0].codes.astype(np.int64)
    for operand in operands[1:]:
        codes, distinct = pd.factorize(codes * (len(operand.values) + 1) + operand.codes)
    rows = np.empty(len(distinct), dtype=np.intp)
    rows[codes] = np.arange(n_rows)
    return codes.astype(np.int32), rows


class JointIndex:
    """Finds rows among some joint levels by the numbers of their parts, a part at a time."""

    def __init__(self, levels: Sequence[str], respell: Respell) -> None:
        self._respell, self._parts = respell, list[tuple[dict[str, int], pd.Index]]()
        text = "$".join(levels)
        cells = _PART.findall(f"{text}$") if "\\" in text else text.split("$")
        numbers, n_parts = np.zeros(len(levels), np.int64), len(cells) // len(levels)
        for at in range(n_parts):
            known: dict[str, int] = defaultdict(count().__next__)
            codes: Ints = np.fromiter(map(known.__getitem__, cells[at::n_parts]), np.int64)
            if (spellings := list(respell(list(known)))) != list(known):
                part = Levels.of(spellings)
                known, codes = dict(zip(part.values.tolist(), count())), part.codes.take(codes)
            numbers, pairs = pd.factorize(numbers * len(known) + codes)
            self._parts.append((known, pd.Index(pairs)))
            _ = self._parts[-1][1].is_unique  # builds its table now, before threads share it
        self.tells_apart = numbers.max() + 1 == len(levels)
        """Whether no two levels are respelled alike. Only then is `find` of use."""

    def find(self, column: Joint) -> Ints:
        """Return each row's position among the levels, or -1."""
        numbers = np.zeros(len(column), np.int64)
        for part, (known, pairs) in zip(column.parts, self._parts, strict=True):
            spellings = self._respell(part.values.tolist())
            codes = np.fromiter(map(known.get, spellings, repeat(-1)), np.int64).take(part.codes)
            numbers = pairs.get_indexer(np.where(codes < 0, -1, numbers * len(known) + codes))
        return numbers
