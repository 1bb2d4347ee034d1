"""Describes a failed call of FileCheck whose own message was lost, as in `./test | FileCheck a.c > /dev/null 2>&1`."""

from pylit.model.outcome import CheckCall
from pylit.system.files import read_bytes, shown
from pylit.system.wording import elided

_INPUT_LINES = 15
_LINE_ENDS = (133, 67)  # characters kept from each end of a long line


def describe_check(check: CheckCall) -> str:
    """Returns the error with its place, the directive, FileCheck's hints, and the end of the input."""
    place = shown(check.check_file) if check.check_file else "its checks"
    if check.line:
        place += f":{check.line}"
    lines = [f"FileCheck failed at {place}: {check.message}", *_directive(check), *check.hints]
    if input_lines := check.input.decode(errors="replace").splitlines():
        lines.append("Its input ends:")
        lines += [f"  {elided(line, *_LINE_ENDS)}" for line in input_lines[-_INPUT_LINES:]]
    return "\n".join(lines)


def _directive(check: CheckCall) -> list[str]:
    """Returns the line of the check file that failed, or nothing if it cannot be read."""
    if not check.check_file or not check.line:
        return []
    try:
        line = read_bytes(check.check_file).split(b"\n")[check.line - 1]
    except (OSError, IndexError):
        return []
    return [f"  {line.decode(errors='replace').strip()}"]
