"""Completes the outcome of a test that failed: finds its cause, and keeps the input of its failed check in a file.

The worker calls it, since only there is the whole input at hand.
"""

import os

from pylit.causes import cause_of
from pylit.model.context import Context
from pylit.model.outcome import CheckCall, Outcome, Step
from pylit.model.test import Test
from pylit.system.files import is_within


def completed(outcome: Outcome, test: Test, context: Context) -> Outcome:
    if outcome.code.is_failure:
        outcome = outcome._replace(cause=cause_of(test, outcome))
    failed = outcome.failed_check
    is_trial = context.options.keep_checks  # `update` is trying out edits
    saved_as = _save_input(failed, test, context) if failed and outcome.cause and not is_trial else ""

    def complete(step: Step) -> Step:
        checks = [
            check._replace(whole_input=b"", saved_as=saved_as if check is failed else "") for check in step.checks
        ]
        step = step._replace(checks=tuple(checks))
        return _without_advice(step) if outcome.tool_leads and not step.ok else step

    attempts = [
        attempt._replace(steps=tuple(complete(step) if step.checks else step for step in attempt.steps))
        for attempt in outcome.attempts
    ]
    return outcome._replace(attempts=tuple(attempts))


def _save_input(check: CheckCall, test: Test, context: Context) -> str:
    """Returns the file's path, or "" if there is no input or it cannot be written. That costs the report one line."""
    path = f"{test.temp_base}.input"
    if not check.input or is_within(path, context.scratch):  # in a read-only checkout, it would go with the run
        return ""
    try:
        if test.format.build_directory(test):  # such a test has no `%t`
            os.makedirs(test.temp_dir, exist_ok=True)
        # ext4 flushes a file that is emptied and written again, which takes longer than a small test does.
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666), "wb") as file:
            file.write(check.whole_input or check.input)
            file.truncate()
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
