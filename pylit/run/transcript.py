"""A test's output as one text that two lanes or two machines can compare."""

import hashlib
import os

from pylit.model.protocols import Context
from pylit.model.result import Result, Step
from pylit.model.test import Test


def with_transcript(result: Result, test: Test, context: Context) -> Result:
    """Adds the digest, and drops what was kept only to make it."""
    options = context.options
    text = _evened_out(b"".join(_text_of(step) for step in result.steps), test, context)
    attempts = tuple(
        attempt._replace(steps=tuple(_trimmed(step, context) for step in attempt.steps)) for attempt in result.attempts
    )
    return result._replace(
        attempts=attempts,
        digest=hashlib.sha256(text).hexdigest() if text else "",
        transcript=text.decode("utf-8", "backslashreplace") if options.keep_output else None,
    )


def _text_of(step: Step) -> bytes:
    printed = [text for command in step.commands for text in (command.stdout, command.stderr)]
    texts = [check.input for check in step.checks] + ([] if step.checks else printed)
    return b"".join(text if text.endswith(b"\n") else text + b"\n" for text in texts if text)


def _evened_out(text: bytes, test: Test, context: Context) -> bytes:
    places = {
        f"{test.temp_base}.tmp": b"%t",
        test.temp_dir: b"%T",
        context.scratch: b"%{scratch}",
        test.file: b"%s",
        os.path.dirname(test.file): b"%S",
    }
    for path in sorted(places, key=len, reverse=True):
        text = text.replace(os.fsencode(path), places[path])
    return text


def _trimmed(step: Step, context: Context) -> Step:
    if not step.ok or context.options.keep_checks:
        return step
    return step._replace(checks=(), commands=step.commands if context.options.detail else ())
