"""Programs that are their own tests."""

from tests.compat.support import SHTEST, codes, report
from tests.support import write

SUITE = {
    "lit.cfg": SHTEST.replace("ShTest", "ExecutableTest") + "config.environment['SUITE'] = '1'",
    "passes.test": "#!/bin/sh\n",
    "fails.test": "#!/bin/sh\necho the reason >&2; exit 127",
    "killed.test": "#!/bin/sh\nkill -9 $$",
    "text.test": "not a program",
    "sub/surroundings.test": '#!/bin/sh\ntest -e lit.cfg && test "$CALLER" && test -z "$SUITE"',
}
CODES = {"passes.test": "PASS", "fails.test": "FAIL", "killed.test": "FAIL", "text.test": "UNRESOLVED"}
CODES |= {"sub/surroundings.test": "PASS"}


def test_a_program_is_its_own_test(tmp_path):
    more = {"off/lit.local.cfg": "config.unsupported = True", "off/a.test": "#!/bin/sh\nfalse"}
    done, entries = report(write(tmp_path, SUITE | more), ".", env={"CALLER": "1"})
    assert codes(entries) == CODES | {"off/a.test": "UNSUPPORTED"}
    assert "the reason" in done.stdout and "chmod +x" in done.stdout


def test_lit_agrees(tmp_path, lit):
    assert codes(report(write(tmp_path, SUITE), ".", env={"CALLER": "1"}, tool=lit)[1]) == CODES
