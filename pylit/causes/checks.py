"""Finds the cause of a failed FileCheck or diff. `edits.py` words it if a line nearly matched.

pylit's FileCheck says what was wrong, as a `Mismatch`. For LLVM's, for `diff` and for an old result file there are only
a few quoted lines, so those are matched here to get one.
"""

import re

from filecheck.render.mismatch import Mismatch
from pylit.causes.edits import TYPED_POINTERS, first_change, has_outdated_pointer
from pylit.causes.masks import BLOCK, GAP, make_cause, mask_code, mask_message, mask_numbers
from pylit.model.cause import Cause
from pylit.model.outcome import CheckCall, Command, Step
from pylit.model.test import Test
from pylit.system.terminal import printable

_WITHOUT_NEAR_MISS = {
    "absent": "nothing is like `{}`",
    "elsewhere": "`{}` has moved",
    "too few": "`{}` occurs too few times",
    "forbidden": "`{}` occurs, but is forbidden",
    "out of bounds": "a number is out of bounds in `{}`",
}
_VARIABLE_USE = r"\[\[(?:#[^\]]*|[$@]?\w+[+-]?\d*)\]\]"
_JSON_STRING = re.compile(r'(?<=\w": ")[^"]+(?=")')  # the key says what is new or gone, and the value is a name
# LLVM's FileCheck quotes the line of each message, and puts a caret under the place.
_QUOTED_PLACE = r"^.*:\d+:(\d+): {}.*\n(.*)"


def failure(step: Step, test: Test) -> Cause | None:
    """Returns None if no comparison of the step failed."""
    comparer = next((command for command in step.failed_commands if command.compares), None)
    if comparer and comparer.negated:
        name = "diff" if comparer.role == "diff" else "FileCheck"
        return make_cause("check", f"`{name}` passed, but is expected to fail")
    if comparer and comparer.role == "diff":
        return from_diff(comparer, test)
    if check := step.failed_check:
        return from_call(check, test)
    return _from_other_filecheck(comparer, test) if comparer else None


def from_call(check: CheckCall, test: Test) -> Cause:
    mismatch = check.mismatch
    cause = _from_mismatch(mismatch, check.message, test)
    if mismatch and mismatch.how == "absent" and has_outdated_pointer(mismatch.pattern, check.input):
        return make_cause("check", TYPED_POINTERS, cause.headline)
    return cause


def from_excerpts(check: CheckCall, test: Test) -> Cause:
    """For a result file from before causes: matches the failed check again, against the input that the file has."""
    checks, input_lines = check.excerpts or ((), ())
    directive = next((line.text for line in checks if line.number == check.line), "")
    searched_from = next((line.number for line in input_lines if line.mark in ("searched", "guess")), None)
    if searched_from is None:
        return _from_mismatch(None, check.message, test)
    pattern = directive.partition(check.message.partition(":")[0] + ":")[2]
    text = "\n".join(line.text for line in input_lines if line.number >= searched_from)
    return _from_mismatch(_match_again(pattern, text), check.message, test)


def _from_other_filecheck(command: Command, test: Test) -> Cause:
    """A FileCheck that is not pylit's leaves only its messages. Those quote the pattern, and some of the input."""
    text = printable(command.stderr)
    first_line = next((line for line in text.splitlines() if "error: " in line), "FileCheck failed")
    message = first_line.partition("error: ")[2] or first_line
    error = re.search(_QUOTED_PLACE.format("error: "), text, re.M)
    if not error:
        return _from_mismatch(None, message, test)
    pattern = error[2][int(error[1]) - 1 :]
    if "excluded string found" in message:
        return _from_mismatch(Mismatch("forbidden", 0, pattern), message, test)
    notes = re.findall(_QUOTED_PLACE.format("note: (?:scanning from|possible intended|non-matching line)"), text, re.M)
    lines = [line[int(column) - 1 :] if index == 0 else line for index, (column, line) in enumerate(notes)]
    mismatch = _match_again(pattern, "\n".join(lines))
    if "not on the line after" in message and lines and not (mismatch and mismatch.edits):
        mismatch = Mismatch("interrupted", 0, pattern, text=notes[-1][1])
    return _from_mismatch(mismatch, message, test)


def from_diff(command: Command, test: Test) -> Cause:
    """Compares the first line that a diff removes with the first that it adds, in any of the usual layouts."""
    text = printable(command.stdout)
    removed = re.search(r"^(?:-(?!-- )|< |! )(.*)", text, re.M)
    added = re.search(r"^(?:\+(?!\+\+ )|> |--- [\d,]+ ----\n(?:  .*\n)*! )(.*)", text, re.M)
    if removed and added:
        mismatch = _match_again(removed[1], added[1], is_whole_line=True)
        if mismatch and mismatch.edits:
            return _from_mismatch(mismatch, "", test)
    if changed := removed or added:
        wording = "the line `{}` is gone" if removed else "the line `{}` is new"
        return _about(wording, changed[1], test)
    said = (line for line in printable(command.stderr).splitlines() if not line.startswith("+"))  # bash's `set -x`
    complaint = next(said, "") or "`diff` found a difference"
    return make_cause("check", mask_message(complaint, test), complaint)


def _match_again(pattern: str, text: str, is_whole_line: bool = False) -> Mismatch | None:
    """Returns how one pattern fails on a text. The values of its variables are not known, so they match anything."""
    from filecheck.match.engine import match
    from filecheck.render.explain import Explainer
    from filecheck.syntax.checkfile import read_checks
    from filecheck.syntax.source import CannotCheck, Options, encode

    options = Options()
    options.match_full_lines = is_whole_line
    directive = "CHECK{LITERAL}: " + pattern if is_whole_line else "CHECK: " + re.sub(_VARIABLE_USE, "{{.*}}", pattern)
    try:
        verdict = match(read_checks("", encode(directive), options), encode(text + "\n"))
    except CannotCheck:
        return None
    if verdict.passed:
        return Mismatch("absent", 0, pattern.strip())
    return Explainer(verdict, context=0, color=False).explain(verdict.failures[0], guess=None)


def _from_mismatch(mismatch: Mismatch | None, message: str, test: Test) -> Cause:
    if mismatch is None or mismatch.how == "other":
        without_prefix = re.sub(r"^[\w-]+?(-[A-Z]+)?: ", r"CHECK\1: ", message)
        return make_cause("check", mask_message(without_prefix, test), message)
    if mismatch.how == "differs":
        return first_change(mismatch, test)
    if mismatch.how == "interrupted":
        return _about("the line `{}` is new", mismatch.text, test)
    cause = _about(_WITHOUT_NEAR_MISS[mismatch.how], mismatch.pattern, test)
    if mismatch.how == "out of bounds":
        return make_cause("check", cause.summary, f"a number is out of bounds in `{mismatch.text.strip()}`")
    return cause


def _about(wording: str, line: str, test: Test) -> Cause:
    line = line.strip()
    masked = mask_code(BLOCK.sub(GAP, _JSON_STRING.sub(GAP, line)), test)
    says_enough = re.search(r"[A-Za-z]{2}", masked)  # a check for one name or one number has nothing else to it
    return make_cause("check", wording.format(mask_numbers(masked) if says_enough else line), wording.format(line))
