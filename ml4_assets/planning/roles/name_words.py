"""What a column's name says about its role."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def name_words(name: str) -> list[str]:
    """Split a name into lower-case words: ``billingZIP_2`` gives ``billing`` and ``zip``."""
    return [word.lower() for word in _WORD.findall(name)]
