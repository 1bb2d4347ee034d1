"""Runs a test through the suite's own Python code: a format that it defines, or a `ShTest` that it has changed.

To the worker, `FormatAdapter` is a format like any other. It calls the `execute` method of the suite's format, and
turns the `lit.Test.Result` into an `Attempt`. If that method runs commands through `lit.TestRunner`, the attempt gets
their steps too, from `api/current_test.py`. So the failure is explained line by line, as any other is.
"""

import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import cast

from pylit.builtins.call import DRAFTS_VARIABLE
from pylit.compat.api import results
from pylit.compat.api import tests as lit
from pylit.compat.api.config import LitConfig
from pylit.compat.api.current_test import CURRENT_TEST, CurrentTest, as_lit_output, printed_text
from pylit.compat.api.formats import ShTest
from pylit.compat.isolation import Isolation
from pylit.compat.lit_modules import refuse_fixed_parts
from pylit.compat.replacements import ReplacementRefused, is_stock_method
from pylit.compat.settings import not_overridden
from pylit.compat.suite_errors import as_pylit_error
from pylit.formats.run_lines import RunLines
from pylit.formats.suite_defined import SuiteDefinedFormat
from pylit.model.context import Context
from pylit.model.errors import PylitError, TimedOut
from pylit.model.outcome import FAIL, FIXED, PASS, SELF_SKIPPED, TIMEOUT, Attempt, Code, Outcome, Step
from pylit.model.project import Lane
from pylit.model.test import Part, Test, Variant

# One of `lit_config.test_updaters`. It is given the failed command, the test and the script, and says what it changed.
_Updater = Callable[[object, lit.Test, list[str]], object]


class FormatAdapter(SuiteDefinedFormat):
    """The format of each test that needs the suite's code. `Test.lit_test` is what the suite's format made of it."""

    def __init__(self, isolation: Isolation, lit_config: LitConfig, lane: Lane) -> None:
        self._isolation = isolation
        self._lit_config = lit_config
        self._lane = lane

    def cases(self, test: Test) -> Sequence[Variant]:
        has_run_lines = isinstance(_lit_test(test).config.test_format, ShTest)
        return RunLines().cases(test) if has_run_lines else ()

    def parts(self, test: Test) -> Sequence[Part]:
        list_cases = _lit_test(test).pylit_cases
        if not list_cases:
            return ()
        with self._isolation:
            cases = list_cases()
        from pylit.formats.google_test import leaf_of

        return [Part("/".join(case.path_in_suite), leaf_of(case.path_in_suite[-1])) for case in cases]

    def run(self, test: Test, context: Context) -> Attempt:
        current = CurrentTest(test, context, attempts=[])
        token = CURRENT_TEST.set(current)
        try:
            with self._isolation:
                if self._lit_config.update_tests and self._lit_config.test_updaters:
                    return self._execute_and_update(test, current)
                return self._execute(test, current)
        except TimedOut:
            context.launcher.end()
            return Attempt(TIMEOUT, _recorded_steps(current))
        finally:
            CURRENT_TEST.reset(token)

    def _execute(self, test: Test, current: CurrentTest) -> Attempt:
        try:
            lit_test = _copy_for_running(test, current.context, self._lane)
            test_format = lit_test.config.test_format
            if not hasattr(test_format, "execute"):
                hint = "Set it to a format, such as `lit.formats.ShTest()`."
                raise PylitError(f"config.test_format is {test_format!r}", test.file, hint=hint)
            returned = test_format.execute(lit_test, self._lit_config)
            refuse_fixed_parts()
            result = _checked_result(returned, test)
            if _has_own_verdict(lit_test):
                return _attempt_with_steps(_own_verdict(lit_test, result), current)
            return _attempt_with_steps(result, current)._replace(xfail=lit_test.isExpectedToFail())
        except (Exception, SystemExit) as error:
            raise as_pylit_error(error, test.file) from None

    def _execute_and_update(self, test: Test, current: CurrentTest) -> Attempt:
        """Runs the test under --update-tests: it is updated and run again for as long as that takes it further."""
        attempt = self._execute(test, current)
        # `pylit update` runs a test on drafts of its files, and the real files must not change meanwhile.
        may_change_files = DRAFTS_VARIABLE not in current.context.env
        messages: list[str] = []
        steps_reached = 0
        while may_change_files and attempt.code == FAIL and not attempt.xfail and len(attempt.steps) > steps_reached:
            steps_reached = len(attempt.steps)
            message = self._call_updaters(test, attempt)
            if not message:
                break
            messages.append(message)
            current.attempts.clear()
            attempt = self._execute(test, current)
        if messages and attempt.code == PASS:
            attempt = attempt._replace(code=FIXED)
        if attempt.message and attempt.code != FIXED:
            messages.append(attempt.message)
        return attempt._replace(message="\n".join(messages))

    def _call_updaters(self, test: Test, attempt: Attempt) -> str:
        """Offers each failed command to the suite's updaters. Returns the message of the first that acts, or ""."""
        from pylit.compat.api.shell import as_command_result

        script = [step.text for step in attempt.steps]
        failed_commands = [command for command in attempt.steps[-1].commands if command.status]
        for command in failed_commands:
            try:
                for updater in self._lit_config.test_updaters:
                    if message := cast(_Updater, updater)(as_command_result(command), _lit_test(test), script):
                        return str(message)
            except (Exception, SystemExit) as error:
                raise as_pylit_error(error, test.file) from None
        return ""


def _lit_test(test: Test) -> lit.Test:
    return cast(lit.Test, test.lit_test)


def _copy_for_running(test: Test, context: Context, lane: Lane) -> lit.Test:
    """Returns a copy of the lit test that has the lane, the case and flags such as --xfail applied.

    Formats change the test and its `config` freely, because lit gives each test a copy.
    """
    lit_test = deepcopy(_lit_test(test))
    config = lit_test.config

    from_case = [(_as_pattern(f"%{{{name}}}"), value) for name, value in test.variant]
    from_lane = [(_as_pattern(each.pattern), each.replacement) for each in lane.substitutions]
    from_suite = not_overridden(config.substitutions, lane)
    # The case's substitutions come both first and last, so that they can use the others and the others can use them.
    config.substitutions = [*from_case, *from_lane, *from_suite, *from_case]
    config.environment.update(context.env)
    config.available_features = set(test.features)

    lit_test.exclude_xfail = context.options.exclude_xfail
    if test.xfail:
        lit_test.xfails += ["*"]
    elif test.xfail is False:
        lit_test.xfail_not = True
    if test.unsupported:
        lit_test.unsupported += ["true"]
    elif test.unsupported is False:
        lit_test.unsupported_not = True
    return lit_test


def _as_pattern(literal: str) -> str:
    r"""Returns a regular expression for the text, with as few escapes as will do.

    `%c++` becomes `%c\+\+`, but `%{flags}` stays as it is, since formats and `REDEFINE:` look it up by its spelling.
    A brace is escaped only where it could start a count, as in `{2}`.
    """
    return re.sub(r"[][\\.^$*+?()|]|\{(?=[\d,])", r"\\\g<0>", literal)


def _checked_result(returned: object, test: Test) -> results.Result:
    """Returns what `execute` gave as a `Result`. A format may also give a pair of a code and the output."""
    result = returned
    if isinstance(returned, tuple) and len(returned) == 2:
        result = results.Result(*returned)
    if not isinstance(result, results.Result) or not isinstance(result.code, results.ResultCode):
        hint = "It must return a lit.Test.Result, or a pair such as (lit.Test.PASS, output)."
        raise PylitError(f"the format's execute() returned {returned!r}", test.file, hint=hint)
    return result


def _has_own_verdict(lit_test: lit.Test) -> bool:
    """Whether the suite has its own `setResult` or `isFailure`. lit calls them, where pylit's worker applies XFAIL."""
    return not all(is_stock_method(lit_test, lit.Test, name) for name in ("setResult", "isFailure"))


def _own_verdict(lit_test: lit.Test, result: results.Result) -> results.Result:
    lit_test.setResult(result)
    result = lit_test.result or result
    if bool(lit_test.isFailure()) != result.code.isFailure:
        raise ReplacementRefused("lit.Test.Test.isFailure", lit_test.isFailure)
    return result


def _attempt_with_steps(result: results.Result, current: CurrentTest) -> Attempt:
    """Returns the format's result, together with all that pylit ran for the format."""
    attempt = _as_attempt(result)
    message = attempt.message
    for recorded in current.attempts:
        message = _without_repeated_output(message, recorded)
    return attempt._replace(
        steps=_recorded_steps(current),
        message=message.strip(),
        retries=current.attempts[-1].retries if current.attempts else 0,
        parts=tuple(part for recorded in current.attempts for part in recorded.parts),
    )


def _without_repeated_output(message: str, recorded: Attempt) -> str:
    """A format usually passes on the text that it was given. The steps say the same, so only its own words stay."""
    message = message.replace(as_lit_output(recorded), recorded.message)
    failed_steps = tuple(step for step in recorded.steps if not step.ok)
    for printed in printed_text(recorded._replace(steps=failed_steps)):
        if printed.endswith("\n"):  # only whole lines, so that no sentence of the format's is cut
            message = message.replace(f"\n{printed}", "\n", 1)
    return message


def _as_attempt(result: results.Result) -> Attempt:
    code = result.code
    output = result.output or ""
    return Attempt(
        # pylit's SKIPPED means that the run ended before the test did, so a test that skips itself has another code.
        SELF_SKIPPED if code is results.SKIPPED else Code(code.name, code.label, code.isFailure),
        message=output.decode(errors="replace") if isinstance(output, bytes) else str(output),
        metrics=tuple((name, results.toMetricValue(value).todata()) for name, value in result.metrics.items()),
        micro=tuple((name, _as_outcome(micro)) for name, micro in result.microResults.items()),
    )


def _as_outcome(micro_result: results.Result) -> Outcome:
    attempt = _as_attempt(micro_result)
    return Outcome(attempt.code, (attempt,), elapsed=micro_result.elapsed or 0.0)


def _recorded_steps(current: CurrentTest) -> tuple[Step, ...]:
    """Returns the steps that ran. Those that passed lose the output that was kept only for the format to read."""
    steps = [step for recorded in current.attempts for step in recorded.steps]
    options = current.context.options
    if options.detail or options.observe:
        return tuple(steps)
    return tuple(step.without_detail() if step.ok else step for step in steps)
