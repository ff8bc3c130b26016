"""Column names, as files spell them and as we match them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def name_key(name: str) -> str:
    """Reduce a column name to what re-saving leaves alone."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name).casefold().strip())


def among(needed: Iterable[str], present: Sequence[str]) -> list[str]:
    """Pick the columns to read: all if a needed one is missing, so that an error can list them."""
    keys = {*map(name_key, needed)}
    if not keys or keys - {*map(name_key, present)}:
        return list(present)
    return [name for name in present if name_key(name) in keys]


def column_names(cells: Sequence[str]) -> list[str]:
    """Trim names, and number those that are empty or repeated."""
    given = [unicodedata.normalize("NFC", cell).strip().strip("\ufeff") for cell in cells]
    taken, seen, names = set(given), Counter[str](), []
    for position, name in enumerate(given, start=1):
        seen[name] += 1
        if not name or seen[name] > 1:
            name = f"{name}_{seen[name]}" if name else f"column_{position}"
            while name in taken:
                name += "_"
            taken.add(name)
        names.append(name)
    return names


def name_words(name: str) -> list[str]:
    """Split a name into lower-case words: ``billingZIP_2`` gives ``billing`` and ``zip``."""
    return [word.lower() for word in _WORD.findall(name)]
