"""How the numbers that bounds measured reach a test's outcome, wherever FileCheck ran.

Each call that measured something appends a line to its worker's file of measures, which `call_log.py` names. After an
attempt, the worker looks whether that file exists. So a test with no bound never loads this module.
"""

import fcntl
import json
import os
from collections import Counter
from collections.abc import Iterator

from filecheck.match.trace import Verdict
from filecheck.measures import readings_of
from pylit.model.measure import Measure
from pylit.system.files import read_bytes
from pylit.system.terminal import printable
from pylit.system.wording import elided

_MOST_MATCHES = 1000  # of one directive, if only the history will see them; these take about 50 ms to read
_TEXT_ENDS = (100, 100)  # characters kept from each end of a subject


def log_measures(path: str, verdict: Verdict, check_file: str, read_all: bool) -> None:
    """If the file cannot be written, the numbers are lost, but the verdict is the same."""
    measures = [
        Measure(
            subject=_shown(reading.subject),
            value=reading.value,
            limit=reading.limit,
            line=reading.line or None,
            comparison=reading.comparison,
            name=_shown(reading.name),
            file=printable(os.path.basename(check_file)),
        )
        for reading in readings_of(verdict, None if read_all else _MOST_MATCHES)
    ]
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w") as file:
            os.fchmod(file.fileno(), 0o600)  # whatever the test's umask
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(json.dumps([verdict.passed, measures]) + "\n")
    except OSError:
        pass


def _shown(text: str) -> str:
    return elided(printable(text), *_TEXT_ENDS)


def take_measures(path: str, attempt_passed: bool) -> tuple[Measure, ...]:
    """Empties the file, and returns the measures of one attempt.

    In an attempt that passed, a call that failed was meant to, as under `not`. Its numbers are no budget.
    """
    *calls, _ = read_bytes(path).split(b"\n")  # the last is empty, or was cut short by a kill
    os.unlink(path)
    measures: list[Measure] = []
    for call in calls:
        call_passed, rows = json.loads(call)
        if call_passed or not attempt_passed:
            measures += map(Measure._make, rows)
    return tuple(_with_unique_names(measures))


def _with_unique_names(measures: list[Measure]) -> Iterator[Measure]:
    """The second `spills=#` of a test becomes `spills=# (2)`."""
    seen: Counter[str] = Counter()
    for measure in measures:
        seen[measure.name] += 1
        count = seen[measure.name]
        yield measure if count == 1 else measure._replace(name=f"{measure.name} ({count})")
