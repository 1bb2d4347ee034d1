"""Decides whether a test runs here, whether it is expected to fail, and how often it may be retried.

`formats/run_lines.py` asks these questions after it has parsed the test, and before it makes any substitution. Each
answer comes from the test's directives, its suite's settings and the command line.
"""

from collections.abc import Collection, Iterator

from pylit.model import outcome
from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.model.outcome import Attempt
from pylit.model.test import Test
from pylit.script.conditions import evaluate
from pylit.script.directives import ALLOW_RETRIES, REQUIRES, UNSUPPORTED, XFAIL, Script, ScriptDirective


def expected_to_fail(script: Script, test: Test) -> bool:
    """Whether an `XFAIL:` condition holds. --xfail and --xfail-not override that."""
    if test.xfail is not None:
        return test.xfail
    if XFAIL not in script.conditions:
        return False
    return any(conditions_that_hold(script, XFAIL, test))


def conditions_that_hold(script: Script, keyword: str, test: Test) -> Iterator[ScriptDirective]:
    """Yields those of the test's `XFAIL:` or `UNSUPPORTED:` conditions that hold here."""
    for condition in script.conditions.get(keyword, ()):
        if (keyword == XFAIL and condition.text == "*") or _holds(script, condition, test.features):
            yield condition


def unsupported_attempt(script: Script, test: Test) -> Attempt | None:
    """Returns the verdict of a test that cannot run here, or None if it can."""
    if script.conditions:
        features = test.features
        if missing := _unmet_requirements(script, features):
            return _unsupported(f"REQUIRES: is not met: {', '.join(missing)}")
        is_overridden = test.unsupported is False  # by --unsupported-not
        if not is_overridden and (met := list(conditions_that_hold(script, UNSUPPORTED, test))):
            return _unsupported(f"UNSUPPORTED: holds: {', '.join(condition.text for condition in met)}")
    if test.unsupported:
        return Attempt(outcome.UNSUPPORTED, reason="unsupported flag")
    # Under lit's `limit_to_features`, a test runs only if its REQUIRES: would not be met without those features.
    limited_to = test.settings.limit_to_features
    if limited_to and not _unmet_requirements(script, test.features - limited_to):
        return _unsupported(f"it requires none of limit_to_features: {', '.join(sorted(limited_to))}")
    return None


def allowed_retries(script: Script, test: Test, options: RunOptions) -> int:
    """Returns the number that the test gives, or else the suite's, or else the command line's."""
    if script.retries is not None:
        count = int(script.retries.text)
        if count < 0:
            hint = "Write 0 for no retries."
            raise PylitError(f"{ALLOW_RETRIES} is negative", script.file, script.retries.line, hint)
        return count
    return default_retries(test, options)


def default_retries(test: Test, options: RunOptions) -> int:
    """Returns how many retries a test has if it gives no number itself."""
    if test.settings.retries is not None:
        return test.settings.retries
    return options.retries or 0


def _unsupported(message: str) -> Attempt:
    return Attempt(outcome.UNSUPPORTED, message=message, reason="condition")


def _unmet_requirements(script: Script, features: Collection[str]) -> list[str]:
    conditions = script.conditions.get(REQUIRES, ())
    return [condition.text for condition in conditions if not _holds(script, condition, features)]


def _holds(script: Script, condition: ScriptDirective, features: Collection[str]) -> bool:
    try:
        return evaluate(condition.text, features)
    except PylitError as error:
        raise script.error_at(condition.line, error) from None
