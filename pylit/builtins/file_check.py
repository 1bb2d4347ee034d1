"""`FileCheck`: the `filecheck` package, on a call's streams."""

from filecheck.cli import run as run_filecheck
from pylit.builtins.call import Call
from pylit.builtins.process import DRAFTS


def run(call: Call) -> int:
    if DRAFTS in call.env:
        from pylit.builtins.drafts import with_drafts

        call.args = with_drafts(call)
    done = run_filecheck(
        call.args,
        cwd=call.cwd,
        env=call.env,
        read_stdin=call.read_all,
        write_stdout=call.write,
        write_stderr=call.write_error,
        color=call.color,
        brief=call.reported[1],
    )
    options = call.env.get("FILECHECK_OPTS", "")
    call.on_check(
        (tuple(call.args), call.cwd, done.check_path, done.input or b"", done.code, done.line, done.message, options)
    )
    return done.code
