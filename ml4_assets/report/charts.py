"""Bar and line charts, drawn by Matplotlib to be read on a phone and on a dark page."""

import io
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib as mpl
import numpy as np
import wcwidth
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ml4_assets.notebook import figure_of
from ml4_assets.operations.redaction import redact

# Okabe and Ito's, and four more, all of which show on white and on black.
COLOURS = (
    *("#2b8fd0", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#b5a900", "#9467bd", "#8c7853", "#17becf"),
)
ALARM, FAINT = "#e5484d", "#8b93a3"
_INK = "#1c2333"
# Sizes are in points, which the page shows as about one pixel each.
_WIDTH, _PLOT_HEIGHT, _LINE, _LETTERS_A_LINE = 340, 190, 14, 44
_MOST_LETTERS, _MOST_DOTS = 400, 30
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "ml4",
    "text.parse_math": False,
    "font.size": 11,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    remark: str = ""
    """Stands in place of the value."""
    colour: str = COLOURS[0]


@dataclass(frozen=True)
class Line:
    label: str
    x: Sequence[Any]
    """Numbers, or dates."""
    y: Sequence[float]
    colour: str = COLOURS[0]


@dataclass(frozen=True)
class Marks:
    """What a line chart draws behind its lines."""

    guide: tuple[float, float] | None = None
    """The intercept and slope of a dashed line."""
    rules: Mapping[str, tuple[Sequence[Any], str]] = field(default_factory=dict)
    """Upright lines: by label, where they stand and their colour."""


def bar_chart(bars: Sequence[Bar], full: float | None = None) -> str:
    """Draw each bar under its whole name. ``full`` is the value that fills the width."""
    labels = [_wrapped(bar.label, _LETTERS_A_LINE - len(_shown(bar)) - 2) for bar in bars]
    ends = np.cumsum([len(lines) * _LINE + 16 for lines in labels])
    low = min(0, *(bar.value for bar in bars))
    high = full or max(*(bar.value for bar in bars), low + 1e-300, 0)
    with mpl.rc_context(_STYLE):
        axes = _figure(ends[-1]).add_axes((0, 0, 1, 1), xlim=(low, high), ylim=(ends[-1], 0))
        axes.set_axis_off()
        axes.barh(ends - 9, high - low, 6, low, color=FAINT, alpha=0.2)
        axes.barh(ends - 9, [bar.value for bar in bars], 6, color=[bar.colour for bar in bars])
        for bar, lines, end in zip(bars, labels, ends, strict=True):
            for number, line in enumerate(lines, 1):
                axes.text(low, end - 17 - (len(lines) - number) * _LINE, line)
            axes.text(high, end - 17, _shown(bar), ha="right")
        return _svg(axes)


def line_chart(x: str, y: str, lines: Sequence[Line], marks: Marks | None = None) -> str:
    """Draw lines over axes with these titles. Whatever has a label is listed beneath them."""
    marks = marks or Marks()
    keys = {line.label: line.colour for line in lines if line.label}
    keys |= {label: colour for label, (places, colour) in marks.rules.items() if len(places)}
    legend = [(_wrapped(label, _LETTERS_A_LINE - 3), colour) for label, colour in keys.items()]
    below = 40 + _LINE * sum(len(label) for label, _ in legend)
    height = below + _PLOT_HEIGHT + 12
    with mpl.rc_context(_STYLE):
        axes = _figure(height).add_axes((0.19, below / height, 0.76, _PLOT_HEIGHT / height))
        for line in lines:
            dots = "o" if len(line.x) <= _MOST_DOTS else ""
            axes.plot(line.x, line.y, color=line.colour, marker=dots, markersize=4, linewidth=2)
        for places, colour in marks.rules.values():
            for place in places:
                axes.axvline(place, color=colour, linewidth=3, alpha=0.6, zorder=1)
        if marks.guide:
            ends = np.array(axes.get_xlim())
            guide = marks.guide[0] + marks.guide[1] * ends
            axes.plot(ends, guide, "--", color=FAINT, linewidth=1, scalex=False, zorder=1)
        _label_axes(axes, x, y)
        _draw_legend(axes, legend, top=(below - 48) / height, pitch=_LINE / height)
        return _svg(axes)


def _label_axes(axes: Axes, x: str, y: str) -> None:
    axes.grid(color=FAINT, alpha=0.25)
    axes.set(xlabel=x, ylabel=y)
    axes.xaxis.set_label_coords(0.5, -0.11)
    axes.yaxis.set_label_coords(-0.195, 0.5)
    for axis, room in ((axes.xaxis, 5), (axes.yaxis, 6)):
        if axis.get_converter() is not None:  # dates
            axis.set_major_locator(days := AutoDateLocator(minticks=2, maxticks=5))  # type: ignore[no-untyped-call]
            axis.set_major_formatter(ConciseDateFormatter(days))  # type: ignore[no-untyped-call]
            continue
        low, high = axis.get_view_interval()
        round_numbers = MaxNLocator(room, steps=[1, 2, 5, 10]).tick_values(low, high)
        places = [place for place in round_numbers if low <= place <= high]
        labels, offset = tick_labels(places)
        axis.set_ticks(places, labels)
        axis.set_label_text(f"{axis.get_label_text()} {offset}".strip())


def tick_labels(places: Sequence[float]) -> tuple[list[str], str]:
    """Write ticks in at most six characters, and say what was taken off if they are too close."""
    for offset in (0, places[0]):
        values = np.array(places) - offset
        top = float(np.abs(values).max())
        power = int(np.log10(top) // 3) if top >= 1e4 or 0 < top < 1e-2 else 0
        unit = dict(enumerate(["", "k", "M", "B", "T"])).get(power, f"e{3 * power}")
        # Rounding at the size of a step removes what subtraction leaves in the last digits.
        scaled = values / 1e3**power
        digits = 2 - int(np.floor(np.log10(np.ptp(scaled) / len(scaled) or 1)))
        labels = [f"{v:.12g}{unit}" if v else "0" for v in scaled.round(digits)]
        if max(len(label.lstrip("-")) for label in labels) <= 6:
            break
    return labels, f"(less {offset:,.15g})" if offset else ""


def _draw_legend(
    axes: Axes, entries: Sequence[tuple[list[str], str]], top: float, pitch: float
) -> None:
    for lines, colour in entries:
        axes.figure.text(0.01, top, "■", color=colour)
        for line in lines:
            axes.figure.text(0.055, top, line)
            top -= pitch


def _shown(bar: Bar) -> str:
    return bar.remark or figure_of(bar.value)


def _wrapped(text: str, width: int) -> list[str]:
    """Break a name into lines. It is masked first, since half a card number would not be."""
    text = "".join(
        " " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in redact(text)
    )
    if len(text) > _MOST_LETTERS:
        text = f"{text[: _MOST_LETTERS // 2]}…{text[-_MOST_LETTERS // 2 :]}"
    # A zero-width space lets a line break after an underscore.
    lines = wcwidth.wrap(text.replace("_", "_\u200b"), width, drop_whitespace=False)
    return [line.replace("\u200b", "") for line in lines] or [""]


def _figure(height: float) -> Figure:
    return Figure((_WIDTH / 72, height / 72))


def _svg(axes: Axes) -> str:
    """Return SVG in dark ink on white. A page may restyle it by `color` and `background`."""
    text, bare = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        axes.figure.savefig(text, format="svg", transparent=True, metadata=bare)  # type: ignore[union-attr]
    svg = "<svg" + text.getvalue().partition("<svg")[2]
    style = f'style="color:{_INK};background:#fff;font-family:system-ui,sans-serif"'
    tags = re.compile(r"<[^>]*>")  # users' text is escaped, so it is in no tag
    svg = tags.sub(lambda tag: _restyled(tag[0]), svg)
    return svg.replace("<svg", f"<svg {style}", 1)


def _restyled(tag: str) -> str:
    return re.sub(r"font-family: [^;\"]*;? ?", "", tag.replace(_INK, "currentColor"))
