"""`pylit update` and `--update-tests`, as commands."""

import json
import os
import shlex
import signal
import subprocess

import pytest

from tests.support import BIN, environment, pylit, run, tool, verdicts, wait_until, write

LANES = """
    [lane.field]
    default = true
    env = { WG = "257" }
    substitutions = { "%wg" = "257" }
    [lane.mi300]
    env = { WG = "288" }
    substitutions = { "%wg" = "288" }
    [lane.navi]
    env = { WG = "320" }
    substitutions = { "%wg" = "320" }
"""
SIZE = "// RUN: echo 'SGN:2 ConstWGSize:%wg args: 5' | FileCheck %s\n// CHECK: SGN:2 ConstWGSize:257  args: 5\n"
# As in ROCm/aomp: `make check` succeeds whatever the verdict, and FILECHECK is the toolchain's.
MAKEFILE = """\
TESTNAME = app
FILECHECK = /no/such/bin/FileCheck
app: app.sh
\tcp app.sh app
check: app
\t./app 2>&1 | {check}; echo $$? > TEST_STATUS
clean:
\trm -f app TEST_STATUS
"""


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".pylit" not in path.parts)
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def make_test(name, script, check="$(FILECHECK) app.sh"):
    return {f"{name}/Makefile": MAKEFILE.format(check=check), f"{name}/app.sh": f"#!/bin/sh\n{script}\n"}


def test_two_lanes_get_a_patch_that_names_them_and_nothing_is_written(tmp_path):
    write(tmp_path, {"pylit.toml": LANES, "a.c": SIZE.replace("\n", "\r\n").encode()})
    before = snapshot(tmp_path)
    argv = [BIN / "pylit", "update", "a.c", "--lane", "mi300", "--lane", "navi"]
    done = subprocess.run(argv, cwd=tmp_path, env=environment(), capture_output=True)
    assert done.returncode == 0
    assert b"a.c:2: '288' from mi300; '320' from navi" in done.stdout
    assert snapshot(tmp_path) == before
    assert not (tmp_path / ".pylit" / "history.db").exists()
    subprocess.run([tool("git", "git"), "apply"], cwd=tmp_path, input=done.stdout, check=True, capture_output=True)
    assert (tmp_path / "a.c").read_bytes() == SIZE.replace("257", "{{288|320}}").replace("\n", "\r\n").encode()


def test_makefile_tests_on_two_lanes(tmp_path):
    tool("make", "make")
    script = 'echo "DEVID: 0 ConstWGSize:$WG args: {n}"\n# CHECK: DEVID: 0 ConstWGSize:257 args: {n}'
    files = {path: text for n in range(7) for path, text in make_test(f"t{n}", script.format(n=n)).items()}
    write(tmp_path, {"pylit.toml": "[lane.a]\nenv.WG = '288'\n[lane.b]\nenv.WG = '320'\n", **files})
    done = pylit(tmp_path, "update", ".", "--all-lanes", "--write")
    assert done.returncode == 0, done.stdout
    assert "Wrote 7 files, which mends 7 tests on a, b." in done.stdout
    for n in range(7):
        assert (tmp_path / f"t{n}/app.sh").read_text().endswith(f"ConstWGSize:{{{{288|320}}}} args: {n}\n")


def test_what_make_and_bash_hide(tmp_path):
    tool("make", "make")
    files = {
        "pylit.toml": 'shell = "bash"',
        **make_test("dies", "echo size 288; exit 3\n# CHECK: size 257"),
        **make_test("golden", "echo size 288", check="diff - expected"),
        "golden/expected": "size 257\n",
        "dies.test": "RUN: (echo size 288; exit 3) | FileCheck %s\nCHECK: size 257\n",
        "pipe.test": "RUN: diff <(echo size 288) %S/Inputs/pipe\n",
        "Inputs/pipe": "size 257\n",
    }
    done = pylit(write(tmp_path, files), "update", ".", "--write")
    assert done.returncode == 1
    assert done.stdout.count("never fitted to the output of a tool that failed") == 2
    assert [(tmp_path / name).read_text() for name in ("dies/app.sh", "dies.test")] == [
        files["dies/app.sh"],
        files["dies.test"],
    ]
    assert {(tmp_path / name).read_text() for name in ("golden/expected", "Inputs/pipe")} == {"size 288\n"}


def test_a_failure_that_an_earlier_line_shrugged_off_is_not_fitted(tmp_path):
    check = "RUN: FileCheck %s < %t\nCHECK: size 257\n"
    files = {
        "died.test": f"RUN: sh -c 'echo size 288; exit 3' > %t || true\n{check}",
        "unrelated.test": f"RUN: false 2> /dev/null || true\nRUN: echo size 288 > %t\n{check}",
        "expected.test": f"RUN: not sh -c 'echo size 288; exit 3' > %t\n{check}",
    }
    done = pylit(write(tmp_path, files), "update", ".", "--write")
    assert (done.returncode, "failed (exit code 3)" in done.stdout) == (1, True)
    assert [name for name, text in files.items() if (tmp_path / name).read_text() == text] == ["died.test"]


# Each file before, and the replacements that give it afterwards.
MENDED = {
    "prefixes.test": (
        "RUN: echo 'v 2 a 11' | FileCheck %s --check-prefixes=ALL,A\n"
        "RUN: echo 'v 2 b 22' | /opt/llvm/bin/FileCheck %s --check-prefixes=ALL,B\n"
        "RUN: echo 'c 33' > %t && FileCheck %s --check-prefix=C --input-file %t\n"
        "RUN: echo 'c 30' | not FileCheck %s --check-prefix=ALL\n"
        "ALL: v 1\nA-SAME: a 10\nB-SAME: b 20\nC: c 30\n",
        {"ALL: v 1": "ALL: v 2", "a 10": "a 11", "b 20": "b 22", "C: c 30": "C: c 33"},
    ),
    "cases.test": (
        "RUN-EACH: n = 32, 64\nRUN: echo wave %{n} | FileCheck %s\nCHECK: wave 32\n",
        {"wave 32": "wave {{32|64}}"},
    ),
    "shared.test": (
        "RUN: echo n 2 | FileCheck %s\nRUN: echo n 1 | FileCheck %s\nCHECK: n 1\n",
        {"CHECK: n 1": "CHECK: n {{2|1}}"},
    ),
    "parts.test": (
        "RUN: split-file %s %t\nRUN: cat %t/in | diff %t/out -\nRUN: FileCheck %t/checks < %t/in\n"
        "#--- out\nsize 257\n#--- checks\nCHECK: size 257\n#--- in\nsize 288\nend\n",
        {"out\nsize 257": "out\nsize 288\nend", "CHECK: size 257": "CHECK: size 288"},
    ),
    "in-place.test": (
        "RUN: split-file %s %t\nRUN: echo new > %t/a\nRUN: diff %t/b %t/a\n#--- a\nold\n#--- b\nstale\n",
        {"stale": "new"},
    ),
    "named.test": (
        "RUN: split-file %s %t\nRUN: diff %t/a %t/a.expected\n#--- a\nnew\n#--- a.expected\nstale\n",
        {"stale": "new"},
    ),
    "dead.test": (
        "RUN: split-file %s %t\nRUN: echo load ptr | FileCheck %t/c\n#--- c\nCHECK: load i8*\nCHECK-NOT: store i8*\n",
        {"load i8*": "load ptr"},
    ),
    "golden.test": ("RUN: echo size 288 > %t\nRUN: diff -u %S/Inputs/golden %t\n", {}),
    "Inputs/golden": ("size 257\n", {"257": "288"}),
    "negated.test": (
        "RUN: not sh -c 'echo error: no symbol at 32; exit 1' | FileCheck %s\nCHECK: no symbol at 16\n",
        {"at 16": "at 32"},
    ),
    "xfail.test": ("XFAIL: *\nRUN: echo size 288 | FileCheck %s\nCHECK: size 257\n", {}),
    "passes.test": ("RUN: echo size 257 | FileCheck %s\nCHECK: size 257\n", {}),
}  # fmt: skip


def test_every_kind_of_expectation_is_mended_and_then_passes(tmp_path):
    write(tmp_path, {name: text for name, (text, _) in MENDED.items()})
    done = pylit(tmp_path, "update", ".", "--write")
    assert done.returncode == 0, done.stdout
    for name, (text, replacements) in MENDED.items():
        for old, new in replacements.items():
            text = text.replace(old, new)
        assert (tmp_path / name).read_text() == text
    assert "cases.test:3: '32' from n=32; '64' from n=64" in done.stdout
    assert "shared.test:3: '2' from RUN line 1; '1' from RUN line 2" in done.stdout
    assert "warning: dead.test:5: this CHECK-NOT may never match again" in done.stdout
    again = pylit(tmp_path, "update", ".")
    assert (again.returncode, again.stdout) == (0, "No test fails, so there is nothing to update.\n")


# Each test, and a part of the reason for leaving it.
LEFT = {
    "exit.test": ("RUN: sh -c 'echo size 288; exit 1' | FileCheck %s\nCHECK: size 257\n", "a tool that failed"),
    "signal.test": ("RUN: sh -c 'echo size 288; kill -9 $$' | FileCheck %s\nCHECK: size 257\n", "a tool that failed"),
    "later.test": ("RUN: echo size 288 | FileCheck %s\nRUN: false\nCHECK: size 257\n", "`false` failed"),
    "not.test": ("RUN: echo size 288 spill | FileCheck %s\nCHECK: size 257\nCHECK-NOT: spill\n", ":3: the input"),
    "bound.test": ("RUN: echo scratch 8 | FileCheck %s\nCHECK: scratch [[#<=0]]\n", "never loosened"),
    "empty.test": ("RUN: true | FileCheck %s\nCHECK: size 257\n", "is empty"),
    "random.test": ("RUN: sh -c 'echo the pid $$.' | FileCheck %s\nCHECK: the pid 0.\n", "from run to run"),
    "made.test": ("RUN: printf 'CHECK%%s size 257' : > %t\nRUN: echo size 288 | FileCheck %t\n", "are made as"),
    "outputs.test": ("RUN: echo a > %t.a\nRUN: echo b > %t.b\nRUN: diff %t.a %t.b\n", "one file that is kept"),
    "itself.test": ("RUN: sed s/a/b/ %s | diff %s -\na\n", "also an input"),
    "part.test": ("RUN: split-file %s %t\nRUN: sed s/x/y/ %t/a | diff %t/a -\n#--- a\nx\n", "also an input"),
    "nothing.test": ("RUN: true | diff - %S/Inputs/nothing\n", "printed nothing"),
    "each.test": ("RUN-EACH: n = 1, 2\nRUN: echo n %{n} | diff - %S/Inputs/each\n", "n=1 and n=2 differ"),
    "moves.test": (
        "RUN: sh -c 'echo a; echo new; grep -n ^here %s' | FileCheck %s\nCHECK: a\nCHECK-NEXT: 4:here\nhere\n",
        "once the edit is in its file",
    ),
    "slow.test": ("RUN: sleep 60\n", "TIMEOUT"),
    "returns.test": ("RUN: echo a | FileCheck %s\rCHECK: b\r", "the lines end in CR alone"),
}  # fmt: skip


def test_a_test_that_cannot_be_mended_keeps_its_files_and_says_why(tmp_path):
    files = {name: text for name, (text, _) in LEFT.items()} | {"Inputs/nothing": "text\n", "Inputs/each": "n 0\n"}
    before = snapshot(write(tmp_path, files))
    done = pylit(tmp_path, "update", ".", "--write", "--timeout=3", "-j3")
    assert done.returncode == 1
    assert snapshot(tmp_path) == before
    reasons = [line for line in done.stdout.splitlines() if line.startswith("no confident edit: ")]
    for name, (_, reason) in LEFT.items():
        assert any(name.removesuffix(".test") in line and reason in line for line in reasons), (name, done.stdout)
    assert f"{len(LEFT)} tests still failing" in done.stdout


def test_a_file_that_tests_share_serves_them_all(tmp_path):
    test = "RUN: echo size {} | FileCheck %S/Inputs/checks\n"
    write(tmp_path, {"a.test": test.format(257), "b.test": test.format(288), "Inputs/checks": "CHECK: size 257\n"})
    done = pylit(tmp_path, ".", "--update-tests")
    assert (done.returncode, verdicts(done.stdout)) == (0, {"a.test": "PASS", "b.test": "FIXED"})
    assert (tmp_path / "Inputs/checks").read_text() == "CHECK: size {{257|288}}\n"


def test_a_blocking_lane_that_would_break_is_named_with_a_demote_command_that_works(tmp_path):
    absent = "    [lane.absent]\n    version = 'false'\n"
    write(tmp_path, {"pylit.toml": LANES + absent, "smoke/a.c": SIZE, "smoke-dev/b.c": SIZE})
    done = pylit(tmp_path, "update", ".", "--lane", "mi300")
    warnings = [line for line in done.stdout.splitlines() if line.startswith("warning")]
    assert warnings == [
        "warning: this edit may break smoke/a.c on the lane absent, which the tier smoke blocks on; "
        "that lane cannot run here",
        "warning: this edit would break smoke/a.c on the lane field, which the tier smoke blocks on",
    ]
    command = next(line for line in done.stdout.splitlines() if "pylit demote" in line).partition(": ")[2]
    widened = pylit(tmp_path, "update", "smoke", "--lane", "mi300", "--widen", "--write")
    assert (widened.returncode, "warning" in widened.stdout) == (0, False)
    assert "ConstWGSize:{{257|288}}" in (tmp_path / "smoke/a.c").read_text()
    assert run(shlex.split(command), tmp_path).returncode == 0
    assert (tmp_path / "smoke-dev/a.c").exists()


def test_a_test_that_shares_the_check_file_and_would_break_is_named(tmp_path):
    line = "RUN: echo size {} | FileCheck %S/Inputs/sizes\n"
    tests = {"a.test": line.format(288), "b.test": line.format(257), "broken.test": line.format(1)}
    write(tmp_path, {"pylit.toml": "", "Inputs/sizes": "CHECK: size 257\n", **tests})
    out = pylit(tmp_path, "update", "a.test").stdout
    assert "warning: this edit would break b.test" in out
    assert "broken.test" not in out
    command = next(line for line in out.splitlines() if "To keep both" in line).partition(": ")[2]
    assert run([*shlex.split(command), "--write"], tmp_path).returncode == 0
    assert (tmp_path / "Inputs/sizes").read_text() == "CHECK: size {{288|257}}\n"


@pytest.mark.parametrize(("runs", "number"), [(2, signal.SIGKILL), (3, signal.SIGINT), (3, signal.SIGTERM)])
def test_a_signal_leaves_the_file_as_it_was(tmp_path, runs, number):
    """The second run is the draft's, and the third the written file's."""
    script = f"#!/bin/sh\necho >> $0.runs\necho size 288\n[ $(wc -l < $0.runs) -lt {runs} ] || exec sleep 60\n"
    text = "RUN: %S/Inputs/tool | FileCheck %s\nCHECK: size 257\n"
    test, count = write(tmp_path, {"a.test": text, "Inputs/tool": script}) / "a.test", tmp_path / "Inputs/tool.runs"
    before = test.stat().st_mtime_ns
    argv, env = [BIN / "pylit", "update", "a.test", "--write"], environment(TMPDIR=str(tmp_path))
    with subprocess.Popen(argv, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: count.exists() and len(count.read_text()) == runs)
        assert ("288" in test.read_text()) == (runs == 3)
        process.send_signal(number)
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert (test.read_text(), test.stat().st_mtime_ns) == (text, before)


def test_a_read_only_file_is_refused(tmp_path):
    write(tmp_path, {"a.test": "RUN: echo size 288 | FileCheck %s\nCHECK: size 257\n"})
    (tmp_path / "a.test").chmod(0o444)
    no_override = [tool("setpriv", "util-linux"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = run([*no_override, "pylit", "update", "a.test", "--write"], tmp_path)
    assert (done.returncode, "a.test: is read-only" in done.stderr) == (2, True)


LIT_CFG = """
    import lit.formats
    config.name = "suite"
    config.suffixes = [".test"]
    config.test_format = lit.formats.ShTest()
"""
GOLDEN = {"golden.test": "RUN: echo new > %t\nRUN: diff %t %S/a.expected\n", "a.expected": "old\n"}


def test_update_tests_reports_fixed_everywhere_and_fails_for_the_rest(tmp_path):
    tests = {"a.test": "RUN: echo n 2 | FileCheck %s\nCHECK: n 1\n", "b.test": "RUN: false\n", "c.test": "RUN: true\n"}
    write(tmp_path, {"lit.cfg": LIT_CFG, **tests, **GOLDEN})
    done = pylit(tmp_path, ".", "--update-tests", "-o", "out.json")
    expected = {"a.test": "FIXED", "b.test": "FAIL", "c.test": "PASS", "golden.test": "FIXED"}
    assert (done.returncode, verdicts(done.stdout)) == (1, expected)
    assert "Passed After Update: 2" in done.stdout
    assert {test["id"]: test["code"] for test in json.loads((tmp_path / "out.json").read_text())["tests"]} == expected


def test_update_tests_agrees_with_lit_where_that_tries_again(tmp_path, lit):
    outcomes = []
    for command in (lit, BIN / "pylit"):
        folder = write(tmp_path / os.path.basename(command), {"lit.cfg": LIT_CFG, **GOLDEN})
        done = run([command, ".", "--update-tests", "--max-retries-per-test=1"], folder)
        outcomes.append((done.returncode, verdicts(done.stdout), (folder / "a.expected").read_text()))
    assert outcomes == [(0, {"golden.test": "FIXED"}, "new\n")] * 2


def test_a_suite_s_own_updater_is_called_as_lit_calls_it(tmp_path, lit):
    updater = """
    def bless(result, test, commands):
        if result.command.args[0] == "grep" and result.exitCode == 1 and len(commands) == 1:
            with open(test.getFilePath(), "a") as file:
                file.write("blessed\\n")
            return "bless: added a line"
    if lit_config.update_tests:
        lit_config.test_updaters.append(bless)
    """
    tests = {"a.test": "RUN: grep -x blessed %s\n", "b.test": "RUN: false\n"}
    for command in (lit, BIN / "pylit"):
        folder = write(tmp_path / os.path.basename(command), {"lit.cfg": LIT_CFG + updater, **tests})
        done = run([command, ".", "-a", "--update-tests", "--max-retries-per-test=1"], folder)
        assert (done.returncode, verdicts(done.stdout)) == (1, {"a.test": "FIXED", "b.test": "FAIL"})
        assert "bless: added a line" in done.stdout


ERROR_TOOL = '#!/bin/sh\necho "a.c:3:1: error: use of undeclared identifier"; echo "size 288"; exit $STATUS\n'


@pytest.mark.parametrize("shell", ["internal", "bash"])
@pytest.mark.parametrize(
    ("line", "is_fitted"),
    [
        ('%S/tool -m "does not matter" | FileCheck %s', False),
        ("%S/tool not | FileCheck %s", False),
        ("not false && %S/tool | FileCheck %s", False),
        ("not not %S/tool | FileCheck %s", False),
        ("STATUS=1 not %S/tool | FileCheck %s", True),
        ("! env STATUS=1 %S/tool > %t; FileCheck %s < %t", True),
        ("! env STATUS=1 %S/tool > out; FileCheck %s < out", True),
        ("STATUS=1 not %S/tool | tee %t > /dev/null; FileCheck %s < %t", True),
        ("sh -c 'STATUS=1 not %S/tool | FileCheck %s'", True),
        ("sh -c '(STATUS=1 not %S/tool) 2>&1 | FileCheck %s'", True),
        ("sh -c 'not false; (%S/tool) | FileCheck %s'", False),
        ("STATUS=1 timeout -s KILL 5 not %S/tool | FileCheck %s", True),
        ("timeout 5 %S/tool not | FileCheck %s", False),
        ("STATUS=1 /llvm/bin/not %S/tool | cat | FileCheck %s", True),
    ],
)
def test_an_error_in_the_output_is_expected_only_from_a_tool_under_not(tmp_path, shell, line, is_fitted):
    write(
        tmp_path, {"pylit.toml": f'shell = "{shell}"', "tool": ERROR_TOOL, "a.test": f"RUN: {line}\nCHECK: size 257\n"}
    )
    done = pylit(tmp_path, "update", "a.test")
    assert ("+CHECK: size 288" in done.stdout, "reports an error" in done.stdout) == (is_fitted, not is_fitted)


def test_checks_whose_flags_are_in_a_file_are_updated(tmp_path):
    write(tmp_path, {"flags": "--check-prefix=A", "a.test": "RUN: echo size 288 | FileCheck %s @flags\nA: size 257\n"})
    assert "+A: size 288" in pylit(tmp_path, "update", "a.test").stdout


def test_a_test_that_reads_the_edited_file_through_a_substitution_is_warned_of(tmp_path):
    files = {
        "pylit.toml": 'substitutions = { "%checks" = "%S/Inputs/size.txt" }',
        "Inputs/size.txt": "CHECK: size 257\n",
        "a.test": "RUN: echo size 288 | FileCheck %checks",
        "b.test": "RUN: echo size 257 | FileCheck %checks",
    }
    assert "would break b.test" in pylit(write(tmp_path, files), "update", "a.test").stdout


@pytest.mark.parametrize("line", ["sed s/257/288/ input | diff input -", "sed s/257/288/ < input | diff input -"])
def test_a_source_with_a_bare_name_is_never_refreshed(tmp_path, line):
    write(tmp_path, {"input": "size 257\n", "a.test": f"RUN: {line}"})
    assert "also an input of the test" in pylit(tmp_path, "update", "--write", "a.test").stdout
    assert (tmp_path / "input").read_text() == "size 257\n"


@pytest.mark.parametrize(
    "lines",
    [
        ["%S/bad > log || true", "FileCheck %s < log"],
        ["%S/bad > %t || true", "sort %t > %t.2", "cp %t.2 %t.3", "FileCheck %s < %t.3"],
    ],
)
def test_a_failed_tools_output_is_followed_from_file_to_file(tmp_path, lines):
    text = "".join(f"RUN: {line}\n" for line in lines) + "CHECK: size 257\n"
    write(tmp_path, {"bad": "#!/bin/sh\necho size 288; exit 1\n", "a.test": text})
    assert "bad` failed (exit code 1)" in pylit(tmp_path, "update", "a.test").stdout


def test_a_shared_file_is_mended_though_another_of_its_readers_fails_for_its_own_reason(tmp_path):
    files = {
        "Inputs/checks": "A: size 257\nB: fine\n",
        "a.test": "RUN: echo size 288 | FileCheck %S/Inputs/checks --check-prefix=A",
        "b.test": "RUN: echo fine | FileCheck %S/Inputs/checks --check-prefix=B\nRUN: false",
    }
    assert pylit(write(tmp_path, files), "update", ".", "--write").returncode == 1
    assert (tmp_path / "Inputs/checks").read_text() == "A: size 288\nB: fine\n"


@pytest.mark.parametrize("later_edit", ["", "CHECK: mine\n"])
def test_an_update_that_is_killed_while_it_proves_its_edit_loses_no_text(tmp_path, later_edit):
    script = "#!/bin/sh\necho size 288\nif grep -q 288 $1 && mkdir $0.proving; then exec sleep 60; fi\n"
    text = "RUN: %S/Inputs/tool %s | FileCheck %s\nCHECK: size 257\n"
    test = write(tmp_path, {"a.test": text, "Inputs/tool": script}) / "a.test"
    argv, env = [BIN / "pylit", "update", "a.test", "--write"], environment(TMPDIR=str(tmp_path))
    with subprocess.Popen(argv, cwd=tmp_path, env=env) as process:
        wait_until((tmp_path / "Inputs/tool.proving").exists)
        assert "just now" in pylit(tmp_path, "a.test", "--no-execute").stderr
        process.kill()
    edited = test.read_text() + later_edit
    test.write_text(edited)
    assert "288" in edited
    said = wait_until(lambda: (done := pylit(tmp_path, "a.test", "--no-execute").stderr).count("interrupted") and done)
    copies = [path.read_text() for path in tmp_path.glob(".pylit/update-backup*/*a.test")]
    if later_edit:
        assert (test.read_text(), copies) == (edited, [text]) and "The old texts are in" in said
    else:
        assert (test.read_text(), copies) == (text, []) and "is now undone" in said
