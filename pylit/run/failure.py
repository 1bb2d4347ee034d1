"""Completes the outcome of a test that failed: finds its cause, and keeps the input of its failed check in a file.

The worker calls it, since only there is the whole input at hand.
"""

import os
from collections.abc import Callable

from pylit.causes import cause_of
from pylit.model.context import Context
from pylit.model.outcome import CheckCall, Outcome, Step
from pylit.model.test import Test
from pylit.system.files import is_within, write_atomically


def completed(outcome: Outcome, test: Test, context: Context) -> Outcome:
    if outcome.code.is_failure:
        outcome = outcome._replace(cause=cause_of(test, outcome))
    failed = outcome.failed_check
    # `update` tries out edits under `keep_checks`, and a file in the run's own directory would be gone at its end.
    is_worth_keeping = (
        outcome.cause and not context.options.keep_checks and not is_within(test.temp_dir, context.scratch)
    )
    saved_as = _save_input(failed, test) if failed and is_worth_keeping else ""

    def complete(step: Step) -> Step:
        checks = tuple(
            check._replace(whole_input=b"", saved_as=saved_as if check is failed else "") for check in step.checks
        )
        step = step._replace(checks=checks)
        return _without_advice(step) if outcome.tool_leads and not step.ok else step

    return _with_steps(outcome, complete)


def _with_steps(outcome: Outcome, change: Callable[[Step], Step]) -> Outcome:
    attempts = [
        attempt._replace(steps=tuple(change(step) if step.checks else step for step in attempt.steps))
        for attempt in outcome.attempts
    ]
    return outcome._replace(attempts=tuple(attempts))


def _save_input(check: CheckCall, test: Test) -> str:
    """Returns the file's path, or "" if there is no input or it cannot be written. That costs the report one line."""
    if not check.input:
        return ""
    path = f"{test.temp_base}.input"
    try:
        os.makedirs(test.temp_dir, exist_ok=True)
        write_atomically(path, check.whole_input or check.input)
    except OSError:
        return ""
    return path


def _without_advice(step: Step) -> Step:
    """FileCheck cannot know that the tool before it failed. Its advice, such as --allow-empty, would hide that."""
    advice = [hint for check in step.checks if not check.input for hint in check.hints]
    commands, note = list(step.commands), step.note
    for hint in advice:
        line = f"help: {hint}\n".encode()
        commands = [
            command._replace(stdout=command.stdout.replace(line, b""), stderr=command.stderr.replace(line, b""))
            for command in commands
        ]
        note = note.replace(f"\n{hint}", "")
    checks = tuple(check._replace(hints=()) for check in step.checks)
    return step._replace(commands=tuple(commands), checks=checks, note=note)
