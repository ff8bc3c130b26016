"""Parsers of numbers that must not be kept."""

from dataclasses import dataclass
from hashlib import blake2b

from ml4_assets.columns import Columns
from ml4_assets.recipe import Kind, Output
from ml4_assets.steps.base import Produced
from ml4_assets.steps.stateless.parser import Parser, plain

_SEPARATORS = str.maketrans("", "", " \t-‐‑‒–—.'")


def unspaced(value: str) -> str:
    """Remove what people put between the groups of a number."""
    return value.upper() if value.isalnum() else value.translate(_SEPARATORS).upper()


@dataclass(kw_only=True)
class AccountParser(Parser):
    """Also replaces its column with a keyed hash, so that no later step can store a number."""

    def outputs(self) -> list[Output]:
        hashed = Output(name=self.column, sources=(self.column,), kind=Kind.CATEGORY)
        return [*super().outputs(), hashed]

    def fit(self, columns: Columns) -> None:
        # The key is a hash of a hundred of the numbers, so guessing it takes knowing them all. A
        # random key would make runs differ, through every encoder that sorts or hashes levels.
        numbers = map(_spelled, columns.levels(self.column).compact().values[:100])
        self.key_ = blake2b(b" ".join(numbers), digest_size=32).digest()

    def transform(self, columns: Columns) -> Produced:
        keyed = blake2b(key=self.key_, digest_size=10)

        def hashed(value: str) -> str:
            digest = keyed.copy()
            digest.update(_spelled(value))
            return "h" + digest.hexdigest()  # the letter keeps it from being read as a number

        hashes = columns.levels(self.column).compact().map(hashed)
        return {**super().transform(columns), self.column: hashes}


def _spelled(value: str) -> bytes:
    return unspaced(plain(value)).encode()
