"""Describes a test whose format is the suite's own Python code. `compat/adapter.py` adds the running of it.

Such a format may do anything with a test, so this is a best effort. Its plan is that of the file's RUN lines, if it has
any, and never claims to be complete. Its test may be a file, a directory, or one of many names that it makes up for one
file, as GoogleTest does.
"""

import os
import re
from collections.abc import Iterable

from pylit.formats.base import BaseFormat
from pylit.formats.run_lines import RunLines
from pylit.model.plan import Plan
from pylit.model.project import Project
from pylit.model.test import ListSources, Rerun, Test
from pylit.script.scan import read_text
from pylit.system.files import is_within


class SuiteDefinedFormat(BaseFormat):
    def has_directives(self, test: Test) -> bool:
        return bool(read_text(test.file))

    def check_files(self, test: Test) -> list[str]:
        return [test.file] if self.has_directives(test) else []

    def plan(self, test: Test) -> Plan:
        if not self.has_directives(test):
            return Plan((), test.exec_dir, complete=False)
        return RunLines().plan(test)._replace(complete=False)

    def possible_plans(self, test: Test, moved: Test | None = None, every_case: bool = True) -> Iterable[Plan]:
        if not self.has_directives(test):
            return [self.plan(test)]
        return (plan._replace(complete=False) for plan in RunLines().possible_plans(test, moved, every_case))

    def prepare(self) -> None:
        RunLines().prepare()

    def rerun(self, test: Test) -> Rerun:
        """A name that the format made up is rerun by its file. A file outside the suite is found by a filter."""
        suite = test.suite
        if not suite.entry:
            return Rerun(test.file)
        name = os.path.basename(test.file)
        is_made_up = name != os.path.basename(test.path)
        path_in_suite = os.path.relpath(test.file, suite.source_root) if is_made_up else test.path
        path = os.path.join(suite.entry, path_in_suite)
        if is_within(os.path.normpath(path), suite.entry):
            return Rerun(path)
        flags = (f"--filter=/{re.escape(name)}(/|$)",) if name in test.path.split("/") else ()
        return Rerun(suite.entry, flags)

    def main_file(self, test: Test) -> str:
        return _similar_format(test).main_file(test)

    def companions(self, test: Test, list_sources: ListSources) -> set[str]:
        return _similar_format(test).companions(test, list_sources)

    def shared_rules(self, test: Test) -> list[str]:
        return _similar_format(test).shared_rules(test)

    def rule_files(self, test: Test) -> list[str]:
        return _similar_format(test).rule_files(test)

    def referred_files(self, test: Test) -> list[str]:
        return _similar_format(test).referred_files(test)

    def content(self, test: Test, list_sources: ListSources | None = None) -> str:
        return _similar_format(test).content(test, list_sources)


def _similar_format(test: Test) -> BaseFormat:
    """Returns the format that can tell this test's files: `BaseFormat` for a file, and `Makefile` for a directory."""
    if not os.path.isdir(test.file):
        return BaseFormat()
    from pylit.formats.makefile import Makefile

    return Makefile.for_test(test.file, test.suite.project or Project.bare(test.suite.source_root))
