"""Today's date, and dates and lengths of time as people type them."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from pylit.model.errors import PylitError

if TYPE_CHECKING:
    from datetime import date

_DAYS = {"d": 1, "day": 1, "days": 1, "w": 7, "wk": 7, "wks": 7, "week": 7, "weeks": 7}
_SECONDS = {
    **dict.fromkeys(("ms",), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
}
_LONGEST_DAYS = 36_500
_LONGEST_SECONDS = 10**8


def today() -> date:
    from datetime import date

    text = os.environ.get("PYLIT_TODAY")
    try:
        return parse_date(text) if text else date.today()
    except PylitError as error:
        raise PylitError(f"PYLIT_TODAY: {error.cause}", hint=error.hint) from None


def parse_date(text: str) -> date:
    """Reads a date that starts with its year. Any other order means different days to different people."""
    from datetime import date

    parts = re.fullmatch(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})", text.strip())
    hint = "Write the year, the month and the day, as in 2027-03-19."
    if not parts:
        raise PylitError(f"'{text}' is not a date", hint=hint)
    try:
        return date(int(parts[1]), int(parts[3]), int(parts[4]))
    except ValueError:
        raise PylitError(f"'{text}' is not a day of the calendar", hint=hint) from None


def parse_days(text: str) -> int:
    days = _total(text, r"[0-9]{1,9}", _DAYS)
    if days is None or days > _LONGEST_DAYS:
        raise PylitError(f"'{text}' is not a length in days or weeks", hint="Write it as in 12w, '12 weeks' or 10d.")
    return int(days)


def parse_seconds(text: str) -> float:
    """Reads `90`, `90s`, `2 minutes` or `1h30m`."""
    number = r"[0-9]{1,12}(?:\.[0-9]+)?"
    seconds = float(text) if re.fullmatch(number, text.strip()) else _total(text, number, _SECONDS)
    if seconds is None or seconds > _LONGEST_SECONDS:
        raise PylitError(f"'{text}' is not a length of time", hint="Write it as in 90, 90s, 2m or 1h.")
    return seconds


def _total(text: str, number: str, units: dict[str, int] | dict[str, float]) -> float | None:
    term = rf"({number})[\s-]*([a-z]+)\s*"
    text = text.strip().lower()
    terms = re.findall(term, text)
    if not re.fullmatch(f"(?:{term})+", text) or any(unit not in units for _, unit in terms):
        return None
    return sum(float(amount) * units[unit] for amount, unit in terms)
