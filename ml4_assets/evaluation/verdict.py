"""What a check found."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Verdict:
    name: str
    passed: bool | None
    """``None`` if the check did not run, which is neither a pass nor a failure."""
    message: str
    """For a failure, the cause and the remedy. For a check that did not run, why not."""
    columns: tuple[str, ...] = ()
    """The columns at fault."""
    warning: bool = False
    """It passed, but the message deserves attention."""

    @classmethod
    def not_run(cls, name: str, reason: str) -> Self:
        return cls(name, None, f"Not run. {reason}")

    @property
    def failed(self) -> bool:
        return self.passed is False
