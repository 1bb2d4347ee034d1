"""The usual answers to the questions of `Format` (see `model/test.py`), for a test that is one file and keeps to `%t`.

A format derives from `BaseFormat` and gives its `plan`. The rest it overrides only where it differs.
"""

import os
from collections.abc import Iterable, Sequence

from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.model.outcome import EXCLUDED, PASS, UNSUPPORTED, Attempt
from pylit.model.plan import Plan
from pylit.model.project import Project
from pylit.model.test import Format, Limits, ListSources, Part, Rerun, Test, Variant
from pylit.script.eligibility import default_retries
from pylit.shell import load_grammar, run_plan
from pylit.system.files import read_bytes


class BaseFormat:
    changing_content_advice = "It writes to a file that counts as its input: have it write to %t."

    def cases(self, test: Test) -> Sequence[Variant]:
        return ()

    def parts(self, test: Test) -> Sequence[Part]:
        return ()

    def limits(self, path: str) -> Limits:
        return ()

    def plan(self, test: Test) -> Plan:
        raise NotImplementedError

    def possible_plans(self, test: Test, moved: Test | None = None, every_case: bool = True) -> Iterable[Plan]:
        return [self.plan(moved or test)]

    def prepare(self) -> None:
        load_grammar(bash=False)

    def run(self, test: Test, context: Context) -> Attempt:
        if attempt := attempt_without_running(test, context.options):
            return attempt
        make_temp_dir(test)
        attempt = run_plan(self.plan(test), test, context)
        return attempt._replace(retries=default_retries(test, context.options))

    def build_directory(self, test: Test) -> str | None:
        return None

    def rerun(self, test: Test) -> Rerun:
        entry = test.suite.entry
        return Rerun(os.path.join(entry, test.path) if entry else test.file)

    def with_pipefail(self, test: Test, scratch: str) -> Test:
        return test._replace(settings=test.settings._replace(pipefail=True))

    def main_file(self, test: Test) -> str:
        return test.file

    def has_directives(self, test: Test) -> bool:
        return False

    def check_files(self, test: Test) -> list[str]:
        return [test.file]

    def companions(self, test: Test, list_sources: ListSources) -> set[str]:
        from pylit.inputs.files import input_root, read_if_file
        from pylit.inputs.spelled import namesakes, spelled_inputs

        return spelled_inputs(test.file, read_if_file(test.file), input_root(test)).union(namesakes(test.file))

    def shared_rules(self, test: Test) -> list[str]:
        return []

    def rule_files(self, test: Test) -> list[str]:
        return []

    def referred_files(self, test: Test) -> list[str]:
        from pylit.inputs.files import included_by, read_if_file

        return included_by(test.file, read_if_file(test.file))

    def own_settings(self, test: Test) -> str:
        return ""

    def configured_by(self, test: Test, project: Project) -> Format:
        return self

    def content(self, test: Test, list_sources: ListSources | None = None) -> str:
        from pylit.inputs.content import content_hash
        from pylit.inputs.files import input_root
        from pylit.inputs.spelled import spelled_inputs

        try:
            text = read_bytes(test.file)
        except OSError:
            return ""
        return content_hash(text, os.path.dirname(test.file), spelled_inputs(test.file, text, input_root(test)))

    def content_when_clean(self, test: Test) -> str:
        return self.content(test)


def attempt_without_running(test: Test, options: RunOptions) -> Attempt | None:
    """Returns a verdict if the configuration or a flag says not to run the test. It does not read directives."""
    if test.settings.unsupported:
        return Attempt(UNSUPPORTED, reason="configuration")
    if test.xfail and options.exclude_xfail:
        return Attempt(EXCLUDED, reason="xfail excluded")
    if test.unsupported:
        return Attempt(UNSUPPORTED, reason="unsupported flag")
    return Attempt(PASS) if options.no_execute else None


def make_temp_dir(test: Test) -> None:
    folder = test.temp_dir
    if not os.path.isdir(folder):
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            hint = "Run the suite where it can write, or set config.test_exec_root in a lit configuration."
            raise PylitError(f"cannot make {folder} for %t: {error.strerror}", test.file, hint=hint) from None
