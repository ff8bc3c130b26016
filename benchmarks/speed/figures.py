"""A row of the table: a measurement, and whether it meets its target."""

from typing import NamedTuple

from benchmarks.markdown import figure


class Figure(NamedTuple):
    measured: str
    ours: str
    against: str
    ratio: str
    target: str
    met: str

    @classmethod
    def speed_up(cls, measured: str, ours: str, peer: str, ratio: float, wanted: float) -> "Figure":
        return cls(measured, ours, peer, figure(ratio), f"≥ {wanted:g}", _verdict(ratio >= wanted))

    @classmethod
    def cost(cls, measured: str, ours: float, other: float, what: str, most: float) -> "Figure":
        """Our seconds as a multiple of those of ``what``."""
        times, ratio = (f"{figure(ours)} s", f"{what}: {figure(other)} s"), ours / other
        return cls(measured, *times, figure(ratio), f"≤ {figure(most)}", _verdict(ratio <= most))

    @classmethod
    def limit(cls, measured: str, ours: float, most: float, unit: str = "") -> "Figure":
        found, allowed = (f"{figure(value)} {unit}".strip() for value in (ours, most))
        return cls(measured, found, "", "", f"≤ {allowed}", _verdict(ours <= most))

    @classmethod
    def exactly(cls, measured: str, ours: str, wanted: str) -> "Figure":
        return cls(measured, ours, "", "", wanted, _verdict(ours == wanted))


def _verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"
