"""`--github`: the log as GitHub's runner reads it, and the job summary as a Markdown parser does."""

import os
import re
import signal
import subprocess
import unicodedata
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pylit.report.github.log import defuse_commands
from tests.support import BIN, environment, pylit, wait_until, write
from tests.tiered_suite import TIERS, TODAY, tiered_suite, timebox

MARKUP = "[link](https://example.org) <img src=x> **bold** ``` | a\\|b </details> @someone"


def obeyed(log):
    """The lines that the runner may take for commands, even if its comparisons skip invisible characters."""
    lines = re.split(r"\r\n|\r|\n", log)
    seen = ("".join(c for c in line if unicodedata.category(c) not in ("Cc", "Cf")) for line in lines)
    return [line for line, plain in zip(lines, seen, strict=True) if plain.strip().startswith("::") or "##[" in plain]


def annotations(log):
    found = []
    for line in obeyed(log):
        level, properties, message = re.fullmatch(r"::(error|warning|notice) ([^:]*)::(.*)", line).groups()
        pairs = (pair.split("=", 1) for pair in properties.split(","))
        found.append({"level": level, "message": unquote(message), **{key: unquote(value) for key, value in pairs}})
    return found


def places(log):
    return [(each["level"], each.get("file"), each.get("line")) for each in annotations(log)]


def github(root, *args, **env):
    summary = root / "summary.md"
    summary.write_text("From an earlier step")
    done = pylit(root, *args, "--github", env={"GITHUB_STEP_SUMMARY": str(summary), **TODAY, **env})
    return done, summary.read_text()


@given(st.lists(st.sampled_from([*":#[ \t\r\nx\0\xa0\u200b\u3000\u2028\x85", "::", "##["]), max_size=12).map("".join))
def test_no_text_survives_as_a_command_and_only_spaces_are_added(text):
    safe = defuse_commands(text.encode()).decode()
    assert obeyed(safe) == []
    assert safe.replace(" ", "") == text.replace(" ", "")


def test_ordinary_lines_are_left_alone():
    lines = b"PASS: a :: b.c (1 of 2)\n  std::vector<int> v[3];\n## [x] #[derive]\n: a: b\n"
    assert defuse_commands(lines) == lines


def test_annotations_and_summary_of_a_run_and_of_its_merge(tmp_path):
    extra = {
        "smoke/apart.test": "RUN: echo a | FileCheck %S/Inputs/apart.check\n",
        "smoke/Inputs/apart.check": "one\ntwo\nCHECK: b\n",
        "smoke/split.test": "RUN: split-file %s %t\nRUN: echo a | FileCheck %t/c\n#--- c\nCHECK: a\nCHECK: 100%, b\n",
    }
    root = tiered_suite(tmp_path / "tests", extra)
    (tmp_path / ".git").mkdir()
    done, summary = github(root, *TIERS, "--lane=next", "-o", "next.json")
    expected = [
        ("error", "tests/smoke/Inputs/apart.check", "3"),
        ("error", "tests/smoke/size.test", "4"),
        ("error", "tests/smoke/split.test", "5"),
        ("warning", "tests/smoke-dev/broken.test", "1"),
    ]
    assert (done.returncode, places(done.stdout)) == (1, expected)
    size, split = annotations(done.stdout)[1:3]
    assert size["title"] == "FAIL: demo :: smoke/size.test @next"
    assert size["message"].startswith("CHECK: expected string not found in input\n")
    assert "CHECK: 100%, b" in split["message"]
    assert summary.startswith("From an earlier step\n## pylit: 3 failed\n")
    assert "| `smoke` | yes | `next` | 3 |  | 2 | 1 | 2 |" in summary
    assert "| `smoke-dev` | no | `next` |  | 1 | 1 |  |  |" in summary
    due = "| `smoke-dev/mended.test` | due | 2027-03-19 | `smoke` |  | `waits for a release` |"
    assert due in summary
    assert "1 waiting, the first until 2027-06-01" in summary

    merged, summary = github(root, "merge", "next.json", "--all-lanes")
    assert (merged.returncode, places(merged.stdout)) == (1, [("error", None, None), *expected])
    assert "lane field never reported" in annotations(merged.stdout)[0]["message"]
    assert "lane field never reported" in summary
    assert due in summary


def test_a_tier_that_does_not_block_gives_only_a_warning(tmp_path):
    done, summary = github(tiered_suite(tmp_path, {"smoke-dev/mended.test.timebox": "until = soon"}), "smoke-dev")
    assert (done.returncode, places(done.stdout)) == (0, [("warning", "smoke-dev/broken.test", "1")])
    assert "## pylit: 1 passed, 1 failed without blocking" in summary
    assert "mended.test.timebox:1:" in summary


@pytest.fixture
def noisy(tmp_path):
    """A suite that prints commands by every route: its configuration, its format, their programs, and its tests."""
    config = r"""
        import os, sys, lit.formats
        def shout(who):
            print(f"::error::{who} print", flush=True)
            print(f" \t::add-mask::{who} stderr", file=sys.stderr, flush=True)
            os.system(f"printf 'x\\r::error::{who} program\\n'; printf 'x ##[error]{who}\\n' >&2")
            os.write(1, b":"), os.write(1, f":error::{who} pieces\n".encode())
        class Loud(lit.formats.ShTest):
            def execute(self, test, lit_config):
                shout("format")
                return super().execute(test, lit_config)
        shout("config")
        config.name, config.suffixes, config.test_format = "::error::suite", [".test"], Loud()
        lit_config.warning("two\n::error::warning")
        if lit_config.params:
            raise ValueError("last\n::error::exception")
        """
    test = "RUN: printf '::error::out\\n  ::error::out\\n##[error]out\\n' && false\n"
    return write(tmp_path, {"lit.cfg.py": config, "a,b\n::error::name ##[error]%0A.test": test})


def test_nothing_that_a_suite_prints_is_a_command(noisy):
    done, _ = github(noisy, ".", "-a", "--time-tests")
    assert obeyed(done.stderr) == []
    (only,) = annotations(done.stdout)
    assert only["file"] == "a,b\\n::error::name ## [error]%0A.test"
    assert "##[" not in done.stdout
    for route in ("config print", "format print", "format program", "format pieces"):
        assert f": :error::{route}\n" in done.stdout
    assert "## [error]format\n" in done.stderr

    failed = pylit(noisy, ".", "--github-log", "-Dbroken")
    assert failed.returncode == 2
    assert obeyed(failed.stdout + failed.stderr) == []
    assert ":error::exception" in failed.stderr
    assert obeyed(pylit(noisy, ".").stdout), "without the flag the same suite does print commands"


def test_markup_in_the_summary_stays_text(tmp_path):
    name = "a`*b*|<i>.test"
    extra = {
        f"smoke-dev/{name}": f"RUN: cat %s && false\n````\n# Heading\n{MARKUP}\n",
        f"smoke-dev/{name}.timebox": timebox("2027-01-01", f"{MARKUP}\n\n# Heading", "owner = '`<b>'\n"),
    }
    _, summary = github(tiered_suite(tmp_path, extra), "smoke-dev")
    page = MarkdownIt().enable("table").render(summary)
    ours = {"p", "h2", "h3", "table", "thead", "tbody", "tr", "th", "td", "details", "summary", "code", "pre"}
    assert set(re.findall(r"<(\w+)", page)) == ours
    assert page.count("<details>") == page.count("</details>") == 4
    outside_code = re.sub(r"<code.*?</code>", "", page, flags=re.S)
    assert not re.search("someone|example|Heading|bold", outside_code)
    assert "<td><code>smoke-dev/a`*b*|&lt;i&gt;.test</code></td>\n<td>overdue</td>" in page
    assert "@someone # Heading</code></td>" in page


def test_an_interrupted_run_still_reports_and_is_no_pass(tmp_path):
    write(tmp_path, {"hang.test": "RUN: touch started && sleep 60\n"})
    env = environment(GITHUB_STEP_SUMMARY=str(tmp_path / "summary.md"))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    with subprocess.Popen([BIN / "pylit", ".", "--github"], cwd=tmp_path, env=env, **options) as process:
        wait_until((tmp_path / "started").exists)
        os.killpg(process.pid, signal.SIGINT)
        log = process.communicate(timeout=20)[0]
    assert process.returncode == 130
    assert log.index("Total Discovered Tests") < log.index("::error")
    assert [each["title"] for each in annotations(log)] == ["pylit: not every test ran"]
    assert "## pylit: incomplete" in (tmp_path / "summary.md").read_text()


def test_a_makefile_test_is_annotated_on_its_makefile_also_from_a_result_file(tmp_path):
    write(tmp_path, {"pylit.toml": "", "t/Makefile": "TESTNAME = t\nall:\n\tfalse\n"})
    direct, _ = github(tmp_path, "t", "-o", "r.json")
    merged, _ = github(tmp_path, "merge", "r.json")
    assert places(direct.stdout) == places(merged.stdout) == [("error", "t/Makefile", None)]
