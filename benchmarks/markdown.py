"""Markdown tables, printed a row at a time so that a long run shows what it has found."""

from collections.abc import Iterable, Sequence


def print_table(titles: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    _print_row(titles)
    _print_row(["---"] * len(titles))
    for row in rows:
        _print_row(row)


def figure(value: float) -> str:
    """Write three significant digits, or more if they come before the point."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(_text, cells))} |", flush=True)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return figure(cell)
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
