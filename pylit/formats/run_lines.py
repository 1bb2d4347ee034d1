"""A test that is one file, with its commands in `RUN:` lines."""

import os
from collections.abc import Iterable, Sequence

from pylit.model.errors import PylitError
from pylit.model.outcome import EXCLUDED, PASS, UNSUPPORTED, Attempt
from pylit.model.protocols import Context
from pylit.model.test import Substitution, Test, Variant
from pylit.script.cases import is_case, variants
from pylit.script.directives import Script, parse
from pylit.script.eligibility import allowed_retries, expected_to_fail, why_unsupported
from pylit.script.line import ScriptLine
from pylit.script.protect import protect
from pylit.script.scan import RUN_EACH, read_test
from pylit.script.substitution import commands
from pylit.shell import run_script


class RunLines:
    """A `Format`. `extra_substitutions` come before the suite's, and the `preamble` runs before each test's lines."""

    __slots__ = ("bash", "extra_substitutions", "preamble")

    def __init__(
        self, bash: bool = False, extra_substitutions: Iterable[Substitution] = (), preamble: Iterable[str] = ()
    ) -> None:
        self.bash = bash
        self.extra_substitutions = tuple(extra_substitutions)
        self.preamble = tuple(preamble)

    def cases(self, test: Test) -> Sequence[Variant]:
        try:
            data = read_test(test.file)
            return variants(parse(data, test.file, need_run=False).axes) if RUN_EACH.encode() in data else ()
        except PylitError:
            return ()

    def run(self, test: Test, context: Context) -> Attempt:
        options = context.options
        if test.settings.unsupported:
            return Attempt(UNSUPPORTED, message="its configuration marks it unsupported")
        script = parse(read_test(test.file), test.file, need_run=not self.preamble)
        if (script.axes or test.variant) and not is_case(test.variant, script.axes):
            hint = "Run it again if the file has just changed. A suite's own test format cannot use RUN-EACH:."
            raise PylitError("the test's RUN-EACH: lines do not give the case that was asked for", test.file, hint=hint)
        xfail = expected_to_fail(script, test)
        if xfail and options.exclude_xfail:
            return Attempt(EXCLUDED, message="it is expected to fail, and --exclude-xfail leaves those out")
        if reason := why_unsupported(script, test):
            return Attempt(UNSUPPORTED, message=reason)
        if options.no_execute:
            return Attempt(PASS, xfail=xfail)
        retries = allowed_retries(script, test, options)
        lines = self.commands(script, test)
        if options.per_test_coverage:
            lines = with_coverage(lines, test)
        _make_temp_dir(test)
        attempt = run_script(lines, test, context, self.bash)
        return attempt._replace(xfail=xfail, retries=retries) if xfail or retries else attempt

    def commands(self, script: Script, test: Test) -> list[ScriptLine]:
        """What the shell runs for a test."""
        return commands(script, test, self.extra_substitutions, self.preamble)


def with_coverage(lines: list[ScriptLine], test: Test) -> list[ScriptLine]:
    """Gives each line a profile of its own. The profiling runtime fills in `%p` and `%m`."""
    name = protect((test.path + test.case).replace("/", "_"))
    return [
        ScriptLine(f"export LLVM_PROFILE_FILE={name}-%p-%m{index}.profraw; {text}" if text else text, line)
        for index, (text, line) in enumerate(lines)
    ]


def _make_temp_dir(test: Test) -> None:
    folder = test.temp_dir
    if not os.path.isdir(folder):
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            hint = "Run the suite where it can write, or set config.test_exec_root in a lit configuration."
            raise PylitError(f"cannot make {folder} for %t: {error.strerror}", test.file, hint=hint) from None
