"""What several commands tell the user besides their results."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ml4_assets.operations.redaction import redact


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
            for message in dict.fromkeys(str(note.message) for note in notes):
                say(f"Warning: {message}")
