"""The line that ends a test run, and says what was skipped and what to install."""

import re
import shutil

import pytest

from tests.support import BIN, REPO, run, write

SKIPPING = """
    import pytest
    from tests.support import missing, tool

    @pytest.fixture(scope="session")
    def compiler():
        return tool("no-such-compiler", "zeta-tools")

    @pytest.mark.parametrize("level", [1, 2])
    def test_compiles(compiler, level):
        assert compiler

    def test_links():
        missing("a library", "install libalpha-dev")

    @pytest.mark.skip(reason="only on another system")
    def test_elsewhere():
        pass

    def test_runs():
        assert tool("sh", "dash")
"""


@pytest.fixture
def run_pytest(tmp_path):
    """Runs pytest on the tests above, under this repository's own conftest.py."""
    write(tmp_path, {"tests/__init__.py": "", "tests/test_some.py": SKIPPING})
    for name in ("conftest.py", "support.py"):
        shutil.copy(REPO / "tests" / name, tmp_path / "tests")
    return lambda *flags, needed="": run([BIN / "pytest", "-ra", *flags], tmp_path, {"PYLIT_TESTS_NEED_TOOLS": needed})


@pytest.mark.parametrize("flags", [[], ["-n", "2", "--dist", "loadfile"]], ids=["one process", "xdist"])
def test_the_last_line_counts_the_skips_and_names_each_package_once(run_pytest, flags):
    done = run_pytest(*flags)
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1] == "4 tests were skipped. To run 3 more, install: libalpha-dev, zeta-tools"
    assert (done.stdout + done.stderr).count("were skipped") == 1


def test_a_skip_that_no_package_mends_gets_no_advice(run_pytest):
    assert run_pytest("-k", "elsewhere").stdout.splitlines()[-1] == "1 test was skipped."


def test_with_no_skip_there_is_no_line(run_pytest):
    assert " 1 passed, 4 deselected " in run_pytest("-k", "test_runs").stdout.splitlines()[-1]


def test_in_ci_a_missing_tool_fails(run_pytest):
    done = run_pytest("-k", "links", needed="1")
    assert done.returncode == 1
    assert "needs a library: install libalpha-dev" in done.stdout


def test_no_test_skips_at_run_time_behind_the_back_of_that_line():
    skips = re.compile(r"pytest\.(skip|importorskip)\(")
    assert [path.name for path in (REPO / "tests").rglob("*.py") if skips.search(path.read_text())] == ["support.py"]
