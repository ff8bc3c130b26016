"""What several commands tell the user besides their results."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ml4_assets.operations.redaction import redact

# Each batch of a long file would say the same of a column, with figures of its own.
_DETAILS = re.compile(r"^('.*?' \w+ \w+).*these scores may be wrong\.$", re.DOTALL)


def say(message: str) -> None:
    """Write to standard error, which leaves standard output for results."""
    click.echo(redact(message), err=True)


@contextmanager
def relayed_warnings() -> Iterator[None]:
    """Print Python's warnings at the end, as plain sentences."""
    with warnings.catch_warnings(record=True) as notes:
        try:
            yield
        finally:  # one of them may explain the error
            messages = (str(note.message) for note in notes)
            for message in {_DETAILS.sub(r"\1", text): text for text in messages}.values():
                say(f"Warning: {message}")
