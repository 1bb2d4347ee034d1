"""Runs a test through the suite's own Python code: a format of its own, or a `ShTest` that it has altered."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import cast

from pylit.compat import faults, updaters
from pylit.compat.api import results
from pylit.compat.api import tests as lit
from pylit.compat.api.formats import ShTest
from pylit.compat.api.lit_config import LitConfig
from pylit.compat.realm import Realm
from pylit.compat.running import CURRENT, Running, transcript
from pylit.compat.settings import not_overridden
from pylit.formats.run_lines import RunLines
from pylit.formats.suite_defined import SuiteDefinedFormat
from pylit.model.context import Context
from pylit.model.errors import PylitError, TimedOut
from pylit.model.outcome import SELF_SKIPPED, TIMEOUT, Attempt, Code, Outcome, Step
from pylit.model.project import Lane
from pylit.model.test import Test, Variant


class Adapter(SuiteDefinedFormat):
    """Each test's `native` is the lit test that its format made."""

    def __init__(self, realm: Realm, lit_config: LitConfig, lane: Lane) -> None:
        self._realm = realm
        self._lit_config = lit_config
        self._lane = lane

    def cases(self, test: Test) -> Sequence[Variant]:
        return RunLines().cases(test) if isinstance(cast(lit.Test, test.native).config.test_format, ShTest) else ()

    def run(self, test: Test, context: Context) -> Attempt:
        now = Running(test, context, [])
        token = CURRENT.set(now)
        try:
            with self._realm:
                if self._lit_config.update_tests and self._lit_config.test_updaters:
                    return self._execute_and_update(test, now)
                return self._execute(test, now)
        except TimedOut:
            context.launcher.end()
            return Attempt(TIMEOUT, _steps(now))
        finally:
            CURRENT.reset(token)

    def _execute_and_update(self, test: Test, now: Running) -> Attempt:
        def afresh() -> Attempt:
            now.attempts.clear()
            return self._execute(test, now)

        try:
            return updaters.with_updaters(afresh, cast(lit.Test, test.native), self._lit_config, now.context)
        except PylitError:
            raise
        except (Exception, SystemExit) as error:
            raise faults.locate(error, test.file) from None

    def _execute(self, test: Test, now: Running) -> Attempt:
        try:
            own = _own_copy(test, now.context, self._lane)
            if not hasattr(own.config.test_format, "execute"):
                hint = "Set it to a format, such as `lit.formats.ShTest()`."
                raise PylitError(f"config.test_format is {own.config.test_format!r}", test.file, hint=hint)
            result = _as_result(own.config.test_format.execute(own, self._lit_config), test)
            return _attempt(result, now)._replace(xfail=own.isExpectedToFail())
        except (Exception, SystemExit) as error:
            raise faults.locate(error, test.file) from None


def _own_copy(test: Test, context: Context, lane: Lane) -> lit.Test:
    """The lit test, ready to run. Formats change it and its `config` freely, as no other test sees that in lit."""
    own = deepcopy(cast(lit.Test, test.native))
    case = _as_patterns((f"%{{{name}}}", value) for name, value in test.variant)
    suites = not_overridden(own.config.substitutions, lane)
    own.config.substitutions = [
        *case,
        *_as_patterns((each.pattern, each.replacement) for each in lane.substitutions),
        *suites,
        *case,
    ]
    own.config.environment.update(context.env)
    own.config.available_features = set(test.features)
    own.exclude_xfail = context.options.exclude_xfail
    own.xfails += ["*"] if test.xfail else []
    own.xfail_not |= test.xfail is False
    own.unsupported += ["true"] if test.unsupported else []
    own.unsupported_not |= test.unsupported is False
    return own


def _as_patterns(literals: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Escapes no more than it must: formats and `REDEFINE:` look a name such as `%{flags}` up by its spelling."""
    return [(re.sub(r"[][\\.^$*+?()|]|\{(?=[\d,])", r"\\\g<0>", text), value) for text, value in literals]


def _as_result(returned: object, test: Test) -> results.Result:
    result = results.Result(*returned) if isinstance(returned, tuple) and len(returned) == 2 else returned
    if not isinstance(result, results.Result) or not isinstance(result.code, results.ResultCode):
        hint = "It must return a lit.Test.Result, or a pair such as (lit.Test.PASS, output)."
        raise PylitError(f"the format's execute() returned {returned!r}", test.file, hint=hint)
    return result


def _attempt(result: results.Result, now: Running) -> Attempt:
    attempt = _bare_attempt(result)
    message = attempt.message
    for ran in now.attempts:  # the steps say the same, and better
        message = message.replace(transcript(ran), ran.message)
    return attempt._replace(
        steps=_steps(now),
        message=message.strip(),
        retries=now.attempts[-1].retries if now.attempts else 0,
        parts=tuple(part for ran in now.attempts for part in ran.parts),
    )


def _bare_attempt(result: results.Result) -> Attempt:
    code, output = result.code, result.output or ""
    return Attempt(
        SELF_SKIPPED if code is results.SKIPPED else Code(code.name, code.label, code.isFailure),
        message=output.decode(errors="replace") if isinstance(output, bytes) else str(output),
        metrics=tuple((name, results.toMetricValue(value).todata()) for name, value in result.metrics.items()),
        micro=tuple((name, _micro_result(micro)) for name, micro in result.microResults.items()),
    )


def _micro_result(result: results.Result) -> Outcome:
    attempt = _bare_attempt(result)
    return Outcome(attempt.code, (attempt,), elapsed=result.elapsed or 0.0)


def _steps(now: Running) -> tuple[Step, ...]:
    keep = now.context.options.detail or now.context.options.observe
    steps = (step for ran in now.attempts for step in ran.steps)
    return tuple(step.without_detail() if step.ok and not keep else step for step in steps)
