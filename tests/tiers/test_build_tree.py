"""The tiers of a suite that loads only through the `lit.site.cfg.py` of its build directory."""

import pytest

from tests.tiers.suites import DUE, LATE, PASSING, START, Suite

CONFIG = """
import lit.formats
config.name, config.suffixes, config.test_format = "s", [".test"], lit.formats.ShTest()
config.test_source_root, config.test_exec_root = config.source, config.build
"""


@pytest.mark.parametrize("build", ["build", "src/build"])
def test_the_commands_take_paths_in_the_build_directory(tmp_path, build):
    source = tmp_path / "src"
    site = f"config.source, config.build = {str(source)!r}, {str(tmp_path / build)!r}\n"
    site += "lit_config.load_config(config, config.source + '/lit.cfg.py')\n"
    files = {"lit.cfg.py": CONFIG, "pylit.toml": '[lane.a]\nversion = "echo 1"\n', "smoke/a.test": PASSING}
    suite = Suite(source, {**files, "smoke/b.test": PASSING}, git=True)
    suite.root = tmp_path
    suite.write({f"{build}/lit.site.cfg.py": site})

    suite("demote", f"{build}/smoke/a.test", "--reason", "why", today=START)
    assert suite.has("src/smoke-dev/a.test.timebox") and not suite.has("src/smoke/a.test")
    step = f"pylit promote {build}/smoke-dev/a.test"
    assert step in suite("status", build, "--check", code=1, today=LATE)
    assert step in suite(build, "--repeat", "3", "--html", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert DUE in page and "cannot be shown" not in page

    suite.root = tmp_path / build
    assert "3 of 3" in suite("promote", "a.test", "--no-run", "--dry-run")
    assert "a.test @a: 3 PASS" in suite("history", "a.test")
    suite("promote", "--due")
    assert (source / "smoke/a.test").exists() and not (source / "smoke-dev/a.test.timebox").exists()
