"""Finds the cause of a failed FileCheck or diff: the first change in the line that nearly matched.

A line may have several changes, and only the first is the cause. So one change is one cause, whatever it comes with:

    define void @f()        define dso_local void @f()                  `dso_local` is new
    define i8* @g(i32)      define dso_local ptr @g(i32 noundef)        `dso_local` is new
    call void @h(i8* %p)    call void @h(ptr noundef %p)                `...*` became `ptr`
"""

import re

from filecheck.render.mismatch import Edit, Mismatch
from pylit.causes.masks import GAP, make_cause, mask_code, mask_message, mask_numbers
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
# LLVM's FileCheck quotes the line of each message, and puts a caret under the place.
_QUOTED_PLACE = r"^.*:\d+:(\d+): {}.*\n(.*)"


def failure(step: Step, test: Test) -> Cause | None:
    """Returns None if no comparison of the step failed."""
    comparer = next((command for command in step.failed_commands if command.compares), None)
    if comparer and comparer.negated:
        return make_cause("check", f"`{comparer.role}` found no fault, but is expected to")
    if comparer and comparer.role == "diff":
        return _from_diff(comparer, test)
    if check := next((check for check in reversed(step.checks) if check.status), None):
        return _from_mismatch(check.mismatch, check.message, test)
    return _from_other_filecheck(comparer, test) if comparer else None


def from_excerpts(check: CheckCall, test: Test) -> Cause:
    """For a result file from before causes: matches the failed check again, against the input that the file has."""
    checks, input_lines = check.excerpts or ((), ())
    directive = next((line.text for line in checks if line.number == check.line), "")
    searched_from = next((line.number for line in input_lines if line.mark == "searched"), None)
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


def _from_diff(command: Command, test: Test) -> Cause:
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
    complaint = printable(command.stderr).partition("\n")[0] or "`diff` found a difference"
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
        return make_cause("check", _first_change(mismatch.edits, test))
    if mismatch.how == "interrupted":
        return _about("the line `{}` is new", mismatch.text, test)
    return _about(_WITHOUT_NEAR_MISS[mismatch.how], mismatch.pattern, test)


def _about(wording: str, line: str, test: Test) -> Cause:
    line = line.strip()
    return make_cause("check", wording.format(mask_numbers(mask_code(line, test))), wording.format(line))


def _first_change(edits: tuple[Edit, ...], test: Test) -> str:
    edit = edits[0]
    wanted, found = mask_code(edit.wanted.strip(), test), mask_code(edit.found.strip(), test)
    if wanted and found:
        return f"`{wanted}` became `{found}`"
    return f"`{wanted}` is gone" if wanted else f"`{found or GAP}` is new"
