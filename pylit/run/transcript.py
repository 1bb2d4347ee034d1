"""A test's output as one text that two lanes or two machines can compare.

It is what went into each FileCheck and what each RUN line printed. What make prints is left out: that is mostly the
commands, which name each lane's compiler, and which would pass for output in a test that has none.
"""

import os
import re
from _blake2 import blake2b  # hashlib would load OpenSSL
from collections.abc import Iterator, Sequence

from pylit.builtins import FILECHECK, tool_named
from pylit.model.outcome import Command, Outcome, Step
from pylit.model.protocols import Context
from pylit.model.test import Test
from pylit.system.capture import KEEP

_NAME = rb"[\w.+-]"
_SHOWN = KEEP // 4  # bytes from each end of a stream, as in a run that is not observed
_GAP = rb"\n\[\.\.\. (\d[\d,]{0,25}) bytes left out, CRC-32 \w{8} \.\.\.\]\n"


def with_transcript(outcome: Outcome, test: Test, context: Context) -> Outcome:
    """Adds the digest, and drops what was kept only to make it."""
    text = b"" if any(map(_hides_text, outcome.steps)) else b"".join(_sections(outcome.steps, os.path.isdir(test.file)))
    text = text and _evened_out(text, test, context)
    attempts = tuple(
        attempt._replace(steps=tuple(_trimmed(step, context) for step in attempt.steps)) for attempt in outcome.attempts
    )
    return outcome._replace(
        attempts=attempts,
        digest=blake2b(text, digest_size=16).hexdigest() if text else "",
        transcript=text.decode("utf-8", "backslashreplace") if context.options.keep_output else None,
    )


def _is_checker(command: Command) -> bool:
    program = next((word for word in command.argv if word not in ("not", "env", "!") and "=" not in word), "")
    return tool_named(program) in FILECHECK


def _hides_text(step: Step) -> bool:
    """Whether a FileCheck that is not pylit's took the text. The rest is then no ground for calling two runs equal."""
    if not step.checks and any(command.argv[:2] == ("bash", "-c") for command in step.commands):
        return re.search(r"\b(?:FileCheck|filecheck)[-\d.]* ", step.text) is not None
    return sum(map(_is_checker, step.commands)) > len(step.checks)


def _sections(steps: Sequence[Step], from_make: bool) -> Iterator[bytes]:
    for number, step in enumerate(steps, 1):
        texts = [(b"checked", check.input) for check in step.checks]
        for command in () if from_make else step.commands:
            # The complaint of a FileCheck only repeats its input, and bash mixes it in with the rest.
            if not _is_checker(command) and not (step.checks and not step.ok and command.argv[0] == "bash"):
                texts += [(b"stdout", command.stdout), (b"stderr", command.stderr)]
        for name, text in texts:
            if text:
                yield b"[step %d, %s]\n%s%s" % (number, name, text, b"" if text[-1] == 10 else b"\n[no line end]\n")


def _evened_out(text: bytes, test: Test, context: Context) -> bytes:
    """Replaces the paths that differ between lanes, checkouts and runs with names for them."""
    roots = (test.suite.exec_root, test.suite.source_root, test.suite.project and test.suite.project.root)
    places = {
        **{root: "%{root}" for root in roots if root and root != os.sep},
        test.exec_dir: "%S",
        os.path.dirname(test.file): "%S",
        test.file: "%s",
        context.scratch: "%{scratch}",
        test.temp_dir: "%T",
    }
    places |= {os.path.realpath(path): name for path, name in places.items()}
    places[os.path.relpath(test.temp_dir, test.exec_dir) + os.sep] = "%T/"
    for path in sorted(places, key=len, reverse=True):
        if len(path) > 1 and (encoded := os.fsencode(path)) in text:
            whole = re.escape(encoded) + (b"" if path.endswith(os.sep) else rb"(?![\w-])")
            text = re.sub(whole, places[path].encode(), text)
    text = text.replace(os.fsencode(f"%T/{os.path.basename(test.temp_base)}.tmp"), b"%t")
    made_up: dict[bytes, int] = {}  # the names that tools draw at random in TMPDIR

    def numbered(found: re.Match[bytes]) -> bytes:
        return b"%%{tmp}/%d" % made_up.setdefault(found[1], len(made_up) + 1)

    return re.sub(rb"%%\{scratch\}/tmp/(%s+)" % _NAME, numbered, text) if b"%{scratch}" in text else text


def _trimmed(step: Step, context: Context) -> Step:
    options = context.options
    if options.keep_checks and not (step.ok and options.keep_output):
        return step
    commands = tuple(
        command._replace(stdout=_shortened(command.stdout), stderr=_shortened(command.stderr))
        for command in (step.commands if options.detail or not step.ok else ())
    )
    return step._replace(checks=() if step.ok else step.checks, commands=commands)


def _shortened(printed: bytes) -> bytes:
    """Megabytes of a flood go into the digest. Only its two ends go on to the reports."""
    if len(printed) <= 4 * _SHOWN:
        return printed
    left_out = len(printed) - 2 * _SHOWN
    if gap := re.search(_GAP, printed[_SHOWN:-_SHOWN]):
        left_out += int(gap[1].replace(b",", b"")) - len(gap[0])
    return printed[:_SHOWN] + f"\n[... {left_out:,} bytes left out ...]\n".encode() + printed[-_SHOWN:]
