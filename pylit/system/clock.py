"""Gives today's date, and parses the dates and durations that people type in flags, pylit.toml and .timebox files."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from pylit.model.errors import PylitError

if TYPE_CHECKING:
    from datetime import date

_DAYS_PER_UNIT = {"d": 1, "day": 1, "days": 1, "w": 7, "wk": 7, "wks": 7, "week": 7, "weeks": 7}
_SECONDS_PER_UNIT = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
}
_MAX_DAYS = 36_500
_MAX_SECONDS = 10**8


def today() -> date:
    """Returns the local date, or the one in PYLIT_TODAY if that is set."""
    from datetime import date

    text = os.environ.get("PYLIT_TODAY")
    try:
        return parse_date(text) if text else date.today()
    except PylitError as error:
        raise PylitError(f"PYLIT_TODAY: {error.cause}", hint=error.hint) from None


def parse_date(text: str) -> date:
    """Parses `2027-03-19`, `2027/3/19` or `2027.3.19`. The year must come first, since `3/4/2027` is ambiguous."""
    from datetime import date

    parts = re.fullmatch(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})", text.strip())
    hint = "Write the year, the month and the day, as in 2027-03-19."
    if not parts:
        raise PylitError(f"'{text}' is not a date", hint=hint)
    year, _separator, month, day = parts.groups()
    try:
        return date(int(year), int(month), int(day))
    except ValueError:
        raise PylitError(f"'{text}' is not a day of the calendar", hint=hint) from None


def parse_days(text: str) -> int:
    """Parses `10d`, `12 weeks` or `1w3d`."""
    days = _sum_terms(text, r"[0-9]{1,9}", _DAYS_PER_UNIT)
    if days is None or days > _MAX_DAYS:
        raise PylitError(f"'{text}' is not a length in days or weeks", hint="Write it as in 12w, '12 weeks' or 10d.")
    return int(days)


def parse_seconds(text: str) -> float:
    """Parses `90`, `90s`, `2 minutes` or `1h30m`."""
    number = r"[0-9]{1,12}(?:\.[0-9]+)?"
    has_no_unit = re.fullmatch(number, text.strip())
    seconds = float(text) if has_no_unit else _sum_terms(text, number, _SECONDS_PER_UNIT)
    if seconds is None or seconds > _MAX_SECONDS:
        raise PylitError(f"'{text}' is not a length of time", hint="Write it as in 90, 90s, 2m or 1h.")
    return seconds


def _sum_terms(text: str, number: str, units: dict[str, int] | dict[str, float]) -> float | None:
    """Adds up terms such as `1h` and `30m`, where `number` is the regex for an amount. Returns None for other text."""
    term = rf"({number})[\s-]*([a-z]+)\s*"
    text = text.strip().lower()
    terms = re.findall(term, text)
    if not re.fullmatch(f"(?:{term})+", text) or any(unit not in units for _, unit in terms):
        return None
    return sum(float(amount) * units[unit] for amount, unit in terms)
