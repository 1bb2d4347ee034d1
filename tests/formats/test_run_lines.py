"""RUN-line tests through the `pylit` command: cases, the flags that override a test, and awkward files and paths."""

import pytest

from tests.support import pylit, run, verdicts, write

LIT_CONFIG = """
import lit.formats
config.name = "suite"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
"""


def test_each_case_has_its_own_verdict_feature_and_temporary_file(tmp_path):
    text = """
    RUN-EACH: gpu = a, b, c
    RUN-EACH: opt = -O0, -O2 -g
    XFAIL: gpu=b
    UNSUPPORTED: gpu=c && opt=-O0
    RUN: echo %{gpu} %{opt} >> %t && count 1 < %t
    RUN: grep -x '%if gpu=a %{a%} %else %{c%} %{opt}' %t
    """
    done = pylit(write(tmp_path, {"t.test": text}), "t.test")
    assert verdicts(done.stdout) == {
        "t.test[gpu=a,opt=-O0]": "PASS",
        "t.test[gpu=a,opt=-O2 -g]": "PASS",
        "t.test[gpu=b,opt=-O0]": "XFAIL",
        "t.test[gpu=b,opt=-O2 -g]": "XFAIL",
        "t.test[gpu=c,opt=-O0]": "UNSUPPORTED",
        "t.test[gpu=c,opt=-O2 -g]": "PASS",
    }
    assert verdicts(pylit(tmp_path, "t.test", "--filter", "gpu=c,opt=-O2").stdout) == {
        "t.test[gpu=c,opt=-O2 -g]": "FAIL"  # its %t is still there
    }


def test_a_bad_test_is_unresolved_with_its_line_and_the_others_run(tmp_path):
    good = "RUN: echo x \\\nRUN: | FileCheck %s\nCHECK: x\n"
    files = {
        "each.test": "RUN: true\nRUN-EACH: a\n",
        "wide.test": good.encode("utf-16"),
        "bom.test": good.replace("\n", "\r\n").encode("utf-8-sig"),
        "latin.test": "RUN: echo café | FileCheck %s\nCHECK: café".encode("latin-1"),
    }
    done = pylit(write(tmp_path, files), ".")
    assert verdicts(done.stdout) == {
        "each.test": "UNRESOLVED",
        "wide.test": "UNRESOLVED",
        "bom.test": "PASS",
        "latin.test": "PASS",
    }
    assert "each.test:2: RUN-EACH: has no '='" in done.stdout
    assert "wide.test:1: the test is in UTF-16" in done.stdout


def test_programs_are_given_the_files_bytes_under_an_ascii_locale(tmp_path):
    write(tmp_path, {"t.test": "RUN: printf café | FileCheck %s\nRUN: echo café | FileCheck %s\nCHECK: café"})
    done = pylit(tmp_path, ".", env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert verdicts(done.stdout) == {"t.test": "PASS"}, done.stdout


@pytest.mark.parametrize("shell", ["internal", "bash"])
def test_paths_stay_one_word_whatever_the_checkout_is_called(tmp_path, shell):
    text = """
    RUN: cp %s %t && cp "%s" '%t.2' && diff %t %t.2 && ls %S/*.test | count 1
    RUN: echo x | sed 's@x@%{/t:regex_replacement}@' | FileCheck %s -DT=%t
    RUN: %python -c pass
    CHECK: [[T]]
    """
    root = write(tmp_path / "my (o'dd) [dir] @&$x %s;", {"t.test": text, "pylit.toml": f'shell = "{shell}"'})
    done = pylit(root, ".")
    assert verdicts(done.stdout) == {"t.test": "PASS"}, done.stdout


FLAGGED = {
    "lit.cfg.py": LIT_CONFIG,
    "pass.test": "RUN: true",
    "fail.test": "RUN: false",
    "xfail.test": "XFAIL: *\nRUN: false",
    "unsupported.test": "UNSUPPORTED: true\nRUN: true",
    "requires.test": "REQUIRES: missing\nXFAIL: *\nRUN: true",
    "bad.test": "RUN: true \\",
    "retry.test": "RUN: test -f %t && rm %t || touch %t && test ! -f %t",
    "coverage.test": "RUN: true\nRUN: printenv LLVM_PROFILE_FILE | grep -x 'coverage.test-%%p-%%m1.profraw'",
}
EVERY = ";".join(FLAGGED)


@pytest.mark.parametrize(
    ("flags", "changed"),
    [
        (["--exclude-xfail", "--xfail=fail.test"], {"fail.test": None, "xfail.test": None, "requires.test": None}),
        ([f"--xfail={EVERY}", "--xfail-not=xfail.test"], {"pass.test": "XPASS", "xfail.test": "FAIL"}),
        ([f"--unsupported={EVERY}", "--unsupported-not=pass.test"], {"pass.test": "PASS", "fail.test": "UNSUPPORTED"}),
        ([f"--unsupported-not={EVERY}"], {"unsupported.test": "PASS", "requires.test": "UNSUPPORTED"}),
        (["--no-execute"], {"fail.test": "PASS", "bad.test": "UNRESOLVED"}),
        (["--max-retries-per-test=1", "--per-test-coverage"], {"retry.test": "FLAKYPASS", "coverage.test": "PASS"}),
    ],
    ids=["exclude-xfail", "xfail", "unsupported", "unsupported-not", "no-execute", "retries and coverage"],
)
def test_flags_override_a_test_as_they_do_in_lit(tmp_path, lit, flags, changed):
    ours = verdicts(pylit(write(tmp_path / "ours", FLAGGED), "-j1", *flags, ".").stdout)
    theirs = verdicts(run([lit, "-j1", *flags, "."], write(tmp_path / "theirs", FLAGGED)).stdout)
    assert ours == theirs
    assert {name: None if ours.get(name) == "EXCLUDED" else ours.get(name) for name in changed} == changed
