"""The time windows that partitions stand for. Keys are first days, so they sort by time."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import pandas as pd

from ml4_assets.columns import Strings, Times
from ml4_assets.config.operations import Cadence
from ml4_assets.errors import InputError
from ml4_assets.store.asset_file import WHOLE

NO_TIME = ""
"""The key of a row whose time is missing. It sorts before every window."""
_PERIODS = {"daily": "D", "weekly": "W-SUN", "monthly": "M", "quarterly": "Q"}


def now() -> datetime:
    """Return the time in UTC with no zone, as time columns hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


@dataclass(frozen=True)
class Windows:
    """Back-to-back windows, from the one that holds ``origin`` to the one that holds now."""

    cadence: Cadence
    origin: date

    @property
    def first(self) -> str:
        return self.key(self.origin)

    def key(self, moment: date | str) -> str:
        return _key(self._period(moment))

    def start(self, key: str) -> datetime:
        return datetime.fromisoformat(key)

    def end(self, key: str) -> datetime:
        """Return the first moment after the window."""
        return self.start(_key(self._period(key) + 1))

    def up_to(self, moment: date | str) -> list[str]:
        last = min(self._period(moment), self._period(now()))
        return list(pd.period_range(self._period(self.origin), last).start_time.strftime("%F"))

    def holding(self, times: Times) -> Strings:
        """Return each time's key, or `NO_TIME` where the time is missing."""
        codes, days = pd.factorize(times.astype("datetime64[D]").astype("datetime64[s]"))
        keys: Strings = pd.Series([*map(self.key, days), NO_TIME]).to_numpy()[codes]
        return keys

    def _period(self, moment: date | str) -> pd.Period:
        return pd.Period(moment, _PERIODS[self.cadence])


def parse_key(windows: Windows | None, text: str, end: bool = False) -> str:
    """Read a key as users type it: any day of the window, or a month for its first or last day."""
    if windows is None:
        if text != WHOLE:
            raise InputError(f"The experiment has no partitions: its only key is {WHOLE!r}.")
        return WHOLE
    is_month = text.count("-") == 1
    try:
        day = date.fromisoformat(f"{text}-01" if is_month else text)
    except ValueError:
        raise InputError(
            f"{text!r} is not a partition key. Write one like {windows.first}."
        ) from None
    return windows.key(str(pd.Period(day, "M").asfreq("D", "end")) if is_month and end else day)


def _key(period: pd.Period) -> str:
    day = period.asfreq("D", "start")
    return date(day.year, day.month, day.day).isoformat()
