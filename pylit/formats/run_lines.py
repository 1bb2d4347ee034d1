"""The usual kind of test: one file, with its commands in `RUN:` lines.

`script/` reads the file's directives and makes the substitutions, and `shell/` parses the result into the plan.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from pylit.formats.base import BaseFormat, make_temp_dir
from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.outcome import EXCLUDED, PASS, UNSUPPORTED, Attempt
from pylit.model.plan import Plan
from pylit.model.project import Project, Substitution
from pylit.model.test import Test, Variant
from pylit.script import conditions
from pylit.script.conditions import branch_features
from pylit.script.directives import Script, has_run_line, is_case, parse, variants
from pylit.script.eligibility import allowed_retries, expected_to_fail, unsupported_attempt
from pylit.script.protect import protect
from pylit.script.scan import RUN_EACH, read_test
from pylit.script.substitution import ScriptLine, commands
from pylit.shell import load_grammar, make_plan, run_plan
from pylit.system.files import read_bytes


class RunLines(BaseFormat):
    def __init__(
        self, bash: bool = False, extra_substitutions: Iterable[Substitution] = (), preamble: Iterable[str] = ()
    ) -> None:
        """`extra_substitutions` come before the suite's, and the `preamble` runs before each test's own lines."""
        self._bash = bash
        self._extra_substitutions = tuple(extra_substitutions)
        self._preamble = tuple(preamble)

    @staticmethod
    def is_test(path: str, is_directory: bool, project: Project) -> bool:
        if is_directory:
            return False
        if project.suffixes is not None:
            return path.endswith(project.suffixes)
        from pylit.formats.copies import only_quotes_tests

        try:
            text = read_bytes(path) if os.path.isfile(path) else b""
        except OSError:
            return True  # it may be a test, so running it reports that it cannot be read
        return has_run_line(text) and not only_quotes_tests(path, text)

    @staticmethod
    def for_test(path: str, project: Project) -> "RunLines":
        return _shared_format(project.bash)

    def cases(self, test: Test) -> Sequence[Variant]:
        try:
            text = read_test(test.file)
            if RUN_EACH.encode() not in text:
                return ()
            return variants(parse(text, test.file, need_run=False).axes)
        except PylitError:
            return ()

    def has_directives(self, test: Test) -> bool:
        return True

    def plan(self, test: Test) -> Plan:
        return self._plan(self._script(test), test)

    def possible_plans(self, test: Test, moved: Test | None = None, every_case: bool = True) -> Iterator[Plan]:
        """To reach both sides of each `%if`, each feature that one names is switched on or off, one at a time."""
        script = _parse_file(test, need_run=False)
        test = moved or test
        named = {name for step in script.steps for name in branch_features(step.text)}
        # A feature such as `gpu=a` from `RUN-EACH:` is not switched, since the cases cover its values already.
        switchable = sorted(name for name in named if name.partition("=")[0] not in script.axes)
        features = test.settings.features
        feature_sets = [features, *(features ^ {name} for name in switchable)]
        cases = variants(script.axes) if every_case else []
        for variant in cases or [test.variant]:
            for feature_set in feature_sets:
                settings = test.settings._replace(features=feature_set)
                yield self._plan(script, test._replace(variant=variant, settings=settings))

    def prepare(self) -> None:
        conditions.PARSER.load()
        load_grammar(self._bash)

    def run(self, test: Test, context: Context) -> Attempt:
        options = context.options
        if test.settings.unsupported:
            return Attempt(UNSUPPORTED, reason="configuration")
        script = self._script(test)
        xfail = expected_to_fail(script, test)
        if xfail and options.exclude_xfail:
            return Attempt(EXCLUDED, reason="xfail excluded")
        if unsupported := unsupported_attempt(script, test):
            return unsupported
        if options.no_execute:
            return Attempt(PASS, xfail=xfail)
        retries = allowed_retries(script, test, options)
        plan = self._plan(script, test, options.per_test_coverage)
        make_temp_dir(test)
        attempt = run_plan(plan, test, context)
        return attempt._replace(xfail=xfail, retries=retries) if xfail or retries else attempt

    def _script(self, test: Test) -> Script:
        script = _parse_file(test, need_run=not self._preamble)
        if (script.axes or test.variant) and not is_case(test.variant, script.axes):
            hint = "Run it again if the file has just changed. A suite's own test format cannot use RUN-EACH:."
            raise PylitError("the test's RUN-EACH: lines do not give the case that was asked for", test.file, hint=hint)
        return script

    def _plan(self, script: Script, test: Test, coverage: bool = False) -> Plan:
        lines = commands(script, test, self._extra_substitutions, self._preamble)
        return make_plan(with_coverage(lines, test) if coverage else lines, test, self._bash)


def _parse_file(test: Test, need_run: bool) -> Script:
    """The cases of a test share its script, since a list of 10,000 values must not be parsed 10,000 times."""
    parser = _parse_once if test.variant else parse
    return parser(read_test(test.file), test.file, need_run)


_parse_once = lru_cache(maxsize=16)(parse)


@cache
def _shared_format(bash: bool) -> RunLines:
    """Tests that share a format also share their settings, which keeps a large run small."""
    return RunLines(bash)


def with_coverage(lines: list[ScriptLine], test: Test) -> list[ScriptLine]:
    """Gives each line a coverage profile of its own. The profiling runtime fills in `%p` and `%m`."""
    name = protect((test.path + test.case).replace("/", "_"))
    return [
        ScriptLine(f"export LLVM_PROFILE_FILE={name}-%p-%m{index}.profraw; {text}" if text else text, line)
        for index, (text, line) in enumerate(lines)
    ]
