"""Tell a word that some rows have in another case from identifiers that differ only by case."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from ml4_assets.columns.arrays import Ints, Strings

# A column with more levels holds identifiers or free text, and would be costly to search.
_MOST_LEVELS = 1000
# A capital after a small letter, as in `xKq`. No change of case produces it, and few words have it.
_HUMP = re.compile(r"[a-z][A-Z]")
_MOST_HUMPED = 0.2


def usual_spellings(
    levels: Sequence[str] | Strings, count_rows: Callable[[], Ints]
) -> dict[int, int]:
    """Map the position of each re-cased level to that of its commonest spelling.

    Case keeps its meaning in short codes (`mA`, `MA`), in levels with digits, and throughout a
    column that looks like base-62 identifiers. ``count_rows`` gives the rows of each level, and
    is called only if there is a spelling to choose.
    """
    if len(levels) > _MOST_LEVELS or len(set(map(str.casefold, levels))) == len(levels):
        return {}
    humped = {at for at, level in enumerate(levels) if _HUMP.search(level)}
    if len(humped) > _MOST_HUMPED * len(levels):
        return {}
    alike = defaultdict(list)
    for at, level in enumerate(levels):
        if _is_word(level):
            alike[level.casefold()].append(at)
    counts = count_rows()
    usual: dict[int, int] = {}
    for spellings in alike.values():
        commonest = max(spellings, key=lambda at: counts[at])
        usual |= {at: commonest for at in spellings if at != commonest and at not in humped}
    return usual


def _is_word(level: str) -> bool:
    return (len(level) > 2 or level.lower() == "no") and not any(map(str.isdigit, level))
