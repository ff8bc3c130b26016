"""Bar and line charts as SVG text, which costs far less than importing a plotting library."""

import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Points = Sequence[tuple[float, float]]

_WIDTH, _HEIGHT, _MARGIN, _TOP = 480, 360, 16, 58
_LETTER = 6.4  # a generous mean width, in pixels
_MOST_BARS, _BAR_PITCH = 10, 28
_MOST_DOTS = 30
_INK, _FAINT, _GRID, _ALARM = "#1c2333", "#667085", "#e4e7ec", "#d55e00"
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#555555")  # Okabe and Ito's


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    remark: str = ""
    alarming: bool = False


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Mapping[float, str]
    """In rising order. The first and the last are the ends of the axis."""

    @classmethod
    def spanning(cls, title: str, values: Sequence[float]) -> "Axis":
        """Cover the values with round numbers."""
        low, high = min(values), max(values)
        if math.isclose(low, high, abs_tol=1e-300):
            reach = abs(low) / 10 or 1
            low, high = low - reach, high + reach
        unit = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(unit * size for size in (1, 2, 5, 10) if high - low <= 5.5 * unit * size)
        counts = range(math.floor(low / step), math.ceil(high / step) + 1)
        return cls(title, {n * step: f"{n * step:,.10g}" for n in counts})

    @classmethod
    def listing(cls, title: str, names: Sequence[str]) -> "Axis":
        """Put the names at 0, 1, 2 and so on, and show as many as fit."""
        shown = list(enumerate(names))[:: math.ceil(len(names) / 4)]
        return cls(title, {-0.5: "", **dict(shown), len(names) - 0.5: ""})

    def share(self, value: float) -> float:
        low, high = min(self.ticks), max(self.ticks)
        return (value - low) / (high - low)


def bar_chart(title: str, note: str, bars: Sequence[Bar], full: float | None = None) -> str:
    """Draw the first bars, each under its name. ``full`` is the value that fills the width."""
    shown, parts = bars[:_MOST_BARS], []
    full, width = full or max(bar.value for bar in shown), _WIDTH - 2 * _MARGIN
    for row, bar in enumerate(shown):
        y, figure = _TOP + 10 + row * _BAR_PITCH, bar.remark or figure_of(bar.value)
        length = width * min(bar.value / full, 1) if bar.value > 0 else 0
        parts += [
            _clipped(_MARGIN, y, width - _LETTER * len(figure) - 8, bar.label),
            _text(_WIDTH - _MARGIN, y, figure, "end", _FAINT),
            _box(_MARGIN, y + 5, width, 6, _GRID),
            _box(_MARGIN, y + 5, length, 6, _ALARM if bar.alarming else _COLOURS[0]),
        ]
    height = _TOP + len(shown) * _BAR_PITCH + 6
    if rest := len(bars) - len(shown):
        parts.append(_text(_MARGIN, height + 4, f"and {rest:,} more", colour=_FAINT))
        height += 16
    return _picture(title, note, height, parts)


def line_chart(
    title: str,
    note: str,
    x: Axis,
    y: Axis,
    lines: Sequence[tuple[str, Points]],
    guide: Points = (),
) -> str:
    """Draw named lines, and a dashed guide to compare them with."""
    left = _MARGIN + 22 + _LETTER * max(map(len, y.ticks.values()))
    right, bottom = _WIDTH - 2 * _MARGIN, _HEIGHT - 46
    top = _TOP + 6 + 16 * math.ceil(len(lines) / 3)

    def place(points: Points) -> Points:
        return [
            (left + (right - left) * x.share(a), bottom + (top - bottom) * y.share(b))
            for a, b in points
        ]

    parts = [
        _text((left + right) / 2, _HEIGHT - 12, x.title, "middle", _FAINT),
        '<g transform="rotate(-90)">',
        _text(-(top + bottom) / 2, _MARGIN + 9, y.title, "middle", _FAINT),
        "</g>",
    ]
    for value, label in y.ticks.items():
        [(_, level)] = place([(0, value)])
        parts += [
            _box(left, level, right - left, 1, _GRID),
            _text(left - 6, level + 4, label, "end"),
        ]
    for value, label in x.ticks.items():
        [(along, _)] = place([(value, 0)])
        parts += [
            _box(along, top, 1, bottom - top, _GRID),
            _text(along, bottom + 17, label, "middle"),
        ]
    parts.append(_line(place(guide), _FAINT, 'stroke-dasharray="4 4"'))
    for number, ((label, points), colour) in enumerate(zip(lines, _COLOURS, strict=False)):
        placed, (row, column) = place(points), divmod(number, 3)
        parts.append(_line(placed, colour, 'stroke-width="2" stroke-linejoin="round"'))
        if len(placed) <= _MOST_DOTS:
            parts += [_box(a - 3, b - 3, 6, 6, colour) for a, b in placed]
        key_x, key_y = _MARGIN + 150 * column, _TOP + 4 + 16 * row
        parts += [_box(key_x, key_y - 6, 12, 4, colour), _clipped(key_x + 16, key_y, 128, label)]
    return _picture(title, note, _HEIGHT, parts)


def figure_of(value: float) -> str:
    """Write four significant digits, and every digit of a large whole part."""
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e12 else f"{value:.4g}"


def _picture(title: str, note: str, height: int, parts: list[str]) -> str:
    return "".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" font-family="system-ui,sans-serif" font-size="11">',
            _box(0, 0, _WIDTH, height, "#fff"),  # the UI has a dark theme too
            f'<g font-size="14" font-weight="600">{_text(_MARGIN, 24, title)}</g>',
            _text(_MARGIN, 41, note, colour=_FAINT),
            *parts,
            "</svg>",
        ]
    )


def _clipped(x: float, y: float, width: float, text: str) -> str:
    """Hide the end of a long name. Cutting it could leave a card number too short to be masked."""
    frame = f'x="{x:.1f}" y="{y - 12:.1f}" width="{width:.1f}" height="16"'
    return f"<svg {frame}>{_text(0, 12, text)}</svg>"


def _text(x: float, y: float, text: str, anchor: str = "start", colour: str = _INK) -> str:
    # XML cannot hold control characters, even escaped.
    shown = html.escape("".join(c if c.isprintable() else " " for c in text))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{shown}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} rx="3" fill="{colour}"/>'


def _line(points: Points, colour: str, style: str) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" {style}/>'
