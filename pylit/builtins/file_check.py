"""The `FileCheck` builtin: runs the `filecheck` package on a call's streams, and records the call for the outcome."""

from __future__ import annotations

from filecheck.cli import Invocation
from filecheck.cli import run as run_filecheck
from filecheck.syntax.source import Options
from pylit.builtins.call import DRAFTS_VARIABLE, Call

TYPE_CHECKING = False  # this is also a program, and `typing` would double its start-up
if TYPE_CHECKING:
    from pylit.model.outcome import CheckCall

ONLY_READ_VARIABLE = "PYLIT_ONLY_READ"  # set while `pylit update` gathers the outputs to generate checks from


def run(call: Call) -> int:
    if DRAFTS_VARIABLE in call.env:
        from pylit.builtins.drafts import with_drafts

        call.args = with_drafts(call)
    invocation = run_filecheck(
        call.args,
        cwd=call.cwd,
        env=call.env,
        read_stdin=call.read_all,
        write_stdout=call.write,
        write_stderr=call.write_error,
        color=call.color,
        brief=call.stderr_is_reported,
        only_read=DRAFTS_VARIABLE in call.env and ONLY_READ_VARIABLE in call.env,
    )
    if call.log.wants(invocation.code):
        _record(invocation, call)
    verdict = invocation.verdict
    if verdict and verdict.bounded_searches and call.log.measures_path:
        from pylit.builtins.measure_log import log_measures

        log_measures(call.log.measures_path, verdict, invocation.check_path or "", call.log.wants_all_measures)
    return invocation.code


def options_of(check: CheckCall) -> Options | None:
    """Returns the options that a recorded call ran with, or None if it refused its flags."""
    if check.options is None:
        return None
    options = Options()
    vars(options).update(check.options)
    return options


def _record(invocation: Invocation, call: Call) -> None:
    from pylit.model.outcome import CheckCall

    whole = invocation.input or b""
    kept = call.log.clipped(whole)
    call.log.add(
        CheckCall(
            check_file=invocation.check_path,
            input=kept,
            status=invocation.code,
            options=vars(invocation.options) if invocation.options else None,
            line=invocation.line,
            message=invocation.message,
            hints=tuple(invocation.hints),
            mismatch=invocation.mismatches[0] if invocation.mismatches else None,
            whole_input=whole if invocation.code and kept is not whole else b"",
        )
    )
