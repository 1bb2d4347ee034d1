"""What to tell the reader of a failed line, beyond its commands' own output. Imported only on failure."""

import os
import re
from collections.abc import Iterator, Sequence

from pylit.model.errors import PylitError
from pylit.model.test import Test
from pylit.script.line import ScriptLine
from pylit.script.protect import restore
from pylit.shell.parser import ShellSyntaxError
from pylit.shell.stage import SURPLUS_BYTES, SURPLUS_SECONDS, Stage
from pylit.system.processes import describe_status

_QUOTED = re.compile(r"""(?s)\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""")
_COMMAND = r"(?:^|[;&|])\s*(?:(?:not|!)\s+)*"
# Bash's syntax that the internal shell takes for plain words. These two are live inside double quotes too.
_EXPANSIONS = (
    (r"\$\(\(.*?\)\)", "arithmetic"),
    (r"\$\((?!\()[^)]*\)?|`[^`]*`", "command substitution"),
    (r"\$(?:\{[^}]*\}|[A-Za-z_]\w*|[?!$])", "variables"),
)
_CONSTRUCTS = (
    (_COMMAND + r"(for|while|until)\s", "loops"),
    (_COMMAND + r"(if|case|\[\[)\s", "conditionals"),
    (_COMMAND + r"(\(|\{\s)", "grouping"),
    (_COMMAND + r"(source|\.|set|unset|exit|eval|exec|trap|wait|read|alias|command|type)(?:\s|$)", "such command"),
    (r"(?<![&<>|])(&)(?![&>])", "background jobs"),
    (r"(<<<?)", "here-documents"),
    (r"([<>]\()", "process substitution"),
    (r"(\|&|[3-9][<>]|[<>]&-)", "such redirect"),
    (r"(?<!\d)(>&[12])(?:\s|$)", "such redirect (it makes a file of that name; write 1>&2 or 2>&1)"),
    (r"\s(#)(?:\s|$)", "comments"),
    (r"\s(~)(?:/|\s|$)", "home directory expansion"),
    (r"(?<![%{$])(\{[^{}\s]*(?:,|\.\.)[^{}\s]*\})", "brace expansion"),
)
_TAIL_BYTES, _TAIL_LINES = 4096, 15


def describe_syntax_error(error: ShellSyntaxError, line: ScriptLine, test: Test) -> str:
    start = max(0, error.offset - 70)
    shown = re.sub(r"\s", " ", restore(line.text)[start : error.offset + 30])
    advice = _bash_note([line], test)
    if error.cause.startswith("unclosed"):
        advice = "Close it, or put it inside quotes of the other kind."
    hint = f"{shown}\n  {' ' * (error.offset - start)}^" + (f"\n  {advice}".replace(".\n", ".\n  ") if advice else "")
    return str(PylitError(error.cause, test.file, line.line, hint))


def failure_note(refusal: str, stages: Sequence[Stage], lines: Sequence[ScriptLine], test: Test) -> str:
    """`lines` are those that ran, the last of which failed."""
    notes = [refusal]
    for stage in stages:
        if stage.status is not None and not stage.timed_out and stage.verdict() != 0:
            notes += _stage_notes(stage, stage.status)
        if stage.heard and (stage.timed_out or (stage.builtin == "count" and stage.verdict() != 0)):
            notes.append(f"The input of {stage.builtin} ends:\n{_last_lines(stage.heard)}")
    return "\n".join(filter(None, [*notes, _bash_note(lines, test)]))


def _stage_notes(stage: Stage, status: int) -> Iterator[str]:
    name = os.path.basename(stage.words[0]) if stage.words else "env"
    if stage.crash_words:
        if list(stage.crash_words) == ["not", "--crash"] and not stage.stderr.value().startswith(b"error: unable"):
            yield f"{name} did not crash, and 'not --crash' expects it to."
    elif stage.negations and status < 0:
        yield f"{name} was {describe_status(status)}, which 'not' does not accept; 'not --crash' expects a crash."
    elif len(stage.negations) == 1 and status == 0:
        yield f"{name} succeeded, and the RUN line expects it to fail."
    if stage.cut_off:
        yield (
            f"The pipe from {name} was closed: it went on printing for {SURPLUS_BYTES >> 20} MiB or "
            f"{SURPLUS_SECONDS:g} seconds after its reader had ended."
        )
    if tail := _tail(stage.errors_file):
        yield f"The stderr of {name} went to {stage.errors_file}, which ends:\n{tail}"


def _tail(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
            return _last_lines(file.read(_TAIL_BYTES))
    except OSError:
        return ""


def _last_lines(data: bytes) -> str:
    return "\n".join(f"  {line}" for line in data.decode(errors="replace").splitlines()[-_TAIL_LINES:])


def _bash_note(lines: Sequence[ScriptLine], test: Test) -> str:
    """Names the bash syntax in the last line, or else an expansion that an earlier line may have counted on."""
    found = list(_bash_syntax(lines[-1].text, _EXPANSIONS, _CONSTRUCTS))
    place = ""
    for line in reversed(lines[:-1]):
        if not found and line.text.startswith(("export ", "cd ", "echo ")):
            found = list(_bash_syntax(line.text, _EXPANSIONS, ()))
            place = f" on line {line.line}" if line.line else ""
    if not found:
        return ""
    under_lit = test.suite.temp_root is None
    setting = "ShTest(execute_external=True) in the lit configuration" if under_lit else 'shell = "bash" in pylit.toml'
    missing = "".join(f"The internal shell has no {what}: `{restore(text)}`{place}.\n" for text, what in found[:3])
    return f"{missing}For bash's syntax, set {setting}, or wrap the command in bash -c '...'."


def _bash_syntax(
    text: str, expansions: Sequence[tuple[str, str]], constructs: Sequence[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    live = _QUOTED.sub(lambda quoted: re.sub(r"\\.", "", quoted[0]) if quoted[0][0] == '"' else "_", text)
    for pattern, what in expansions:
        if (match := re.search(pattern, live)) and not re.search(r"\b(?:ba)?sh -c\b", text):
            yield match[0], what
    bare = _QUOTED.sub("_", text)
    for pattern, what in constructs:
        if match := re.search(pattern, bare):
            yield match[1].strip(), what
