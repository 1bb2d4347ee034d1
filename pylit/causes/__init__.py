"""Finds the cause of a failure: the first thing that went wrong, with what is particular to the test taken out.

    first_fault.py  decides whether a check or a tool is to blame
    checks.py       a check that failed, or a diff       nothing is like `ret void`
    edits.py        a line that nearly matched           `257` became `288`
    tools.py        a tool that failed or crashed        unknown target '...'
    stored.py       a failure in a result file from before causes
    masks.py        takes out names, paths and numbers

The worker calls `cause_of` for each failure, and `report/causes.py` groups the failures by it. Baselines and the
history store the ids. So a change to the wording of a summary makes the failures with that cause new, once.
"""

from pylit.model.cause import Cause
from pylit.model.outcome import Outcome
from pylit.model.test import Test


def cause_of(test: Test, outcome: Outcome) -> Cause:
    """Returns the cause of an outcome that is a failure. Most have it already, and then no pattern is compiled."""
    if outcome.cause:
        return outcome.cause
    from pylit.causes.first_fault import find

    return find(test, outcome)
