"""Whether a test runs here, and what is expected of it."""

from collections.abc import Collection

from pylit.model import outcome
from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.model.outcome import Attempt
from pylit.model.test import Test
from pylit.script.conditions import evaluate
from pylit.script.directives import ALLOW_RETRIES, REQUIRES, UNSUPPORTED, XFAIL, Directive, Script


def expected_to_fail(script: Script, test: Test) -> bool:
    if test.xfail is not None:
        return test.xfail
    return XFAIL in script.conditions and any(
        condition.text == "*" or _holds(script, condition, test.features) for condition in script.conditions[XFAIL]
    )


def unsupported_attempt(script: Script, test: Test) -> Attempt | None:
    """Returns the verdict of a test that cannot run here, or None if it can."""
    if script.conditions:
        features = test.features
        if missing := _conditions(script, REQUIRES, features, False):
            return _unmet(f"REQUIRES: is not met: {', '.join(missing)}")
        is_overridden = test.unsupported is False  # by --unsupported-not
        if not is_overridden and (met := _conditions(script, UNSUPPORTED, features, True)):
            return _unmet(f"UNSUPPORTED: holds: {', '.join(met)}")
    if test.unsupported:
        return Attempt(outcome.UNSUPPORTED, reason="unsupported flag")
    limits = test.settings.limit_to_features
    if limits and not _conditions(script, REQUIRES, test.features - limits, False):
        return _unmet(f"it requires none of limit_to_features: {', '.join(sorted(limits))}")
    return None


def _unmet(message: str) -> Attempt:
    return Attempt(outcome.UNSUPPORTED, message=message, reason="condition")


def allowed_retries(script: Script, test: Test, options: RunOptions) -> int:
    """What the test says, or else its suite, or else the command line."""
    if script.retries is None:
        return (options.retries or 0) if test.settings.retries is None else test.settings.retries
    count = int(script.retries.text)
    if count < 0:
        raise PylitError(f"{ALLOW_RETRIES} is negative", script.file, script.retries.line, "Write 0 for no retries.")
    return count


def _conditions(script: Script, keyword: str, features: Collection[str], value: bool) -> list[str]:
    """The conditions under a keyword that have that value."""
    return [each.text for each in script.conditions.get(keyword, ()) if _holds(script, each, features) == value]


def _holds(script: Script, condition: Directive, features: Collection[str]) -> bool:
    try:
        return evaluate(condition.text, features)
    except PylitError as error:
        raise script.place(error, condition.line) from None
