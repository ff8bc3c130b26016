"""What an object shows in a notebook: a heading and tables, in which all text stays text."""

from collections.abc import Mapping, Sequence
from html import escape


def display(heading: str, note: str, tables: Mapping[str, Sequence[Mapping[str, object]]]) -> str:
    """Return HTML. Each table is a list of rows, and one with none is left out."""
    parts = [f"<strong>{escape(heading)}</strong><p>{escape(note)}</p>"]
    for caption, rows in tables.items():
        if rows:
            lines = [_line("th", list(rows[0])), *(_line("td", [*row.values()]) for row in rows)]
            parts.append(f"<p>{escape(caption)}</p><table>{''.join(lines)}</table>")
    # Jupyter would typeset whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def figure_of(value: float) -> str:
    """Write four significant digits, and every digit of a large whole part."""
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e12 else f"{value:.4g}"


def _line(tag: str, cells: Sequence[object]) -> str:
    texts = (figure_of(c) if isinstance(c, float) else "" if c is None else str(c) for c in cells)
    row = "".join(f'<{tag} style="text-align:left">{escape(text)}</{tag}>' for text in texts)
    return f"<tr>{row}</tr>"
