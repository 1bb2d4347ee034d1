"""Dates and lengths of time."""

from datetime import date

import pytest

from pylit.model.errors import PylitError
from pylit.system.clock import parse_date, parse_days, parse_seconds


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (parse_days, "12w", 84),
        (parse_days, " 12 Weeks ", 84),
        (parse_days, "1 week 3 days", 10),
        (parse_seconds, "90", 90),
        (parse_seconds, "1.5 minutes", 90),
        (parse_seconds, "1h30m", 5400),
        (parse_date, "2027-03-19", date(2027, 3, 19)),
        (parse_date, "2027/3/9", date(2027, 3, 9)),
    ],
)
def test_read_as_people_type_them(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        *((parse_days, text) for text in ("12", "3 months", "-1w", "1.5w", "", "999999w")),
        *((parse_seconds, text) for text in ("nan", "1,5s", "2 days", "-1")),
        *((parse_date, text) for text in ("03/04/2027", "2027-02-30", "tomorrow")),
    ],
)
def test_refused_with_an_example(parse, text):
    with pytest.raises(PylitError, match="as in"):
        parse(text)
