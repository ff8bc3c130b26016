"""What a check found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    name: str
    passed: bool
    message: str
    """For a failure, the cause and the remedy."""
    columns: tuple[str, ...] = ()
    """The columns at fault."""
    warning: bool = False
    """It passed, but the message deserves attention."""
