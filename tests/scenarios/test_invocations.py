"""Scenarios that need a command line of their own: which tests are found and chosen, and how the run ends.

Each is one line: environment and arguments, the exit code, and the verdicts. Both tools are held to it.
"""

import re
import shlex

import pytest

from tests.support import BIN, run, write


def config(name, more=""):
    lines = ["import lit.formats", f"config.name = '{name}'", "config.test_format = lit.formats.ShTest()"]
    return "\n".join([*lines, "config.suffixes = ['.t']", "config.excludes = ['Inputs', 'no.t']", more])


SITE = """
    config.test_exec_root = os.path.dirname(__file__)
    config.test_source_root = "/src".join(config.test_exec_root.rsplit("/build", 1))
    config.available_features.add("site")
    lit_config.load_config(config, config.test_source_root + "/lit.cfg.py")
"""
SHARED_ROOT = "config.test_exec_root = os.path.abspath('out')"
FILES = {
    "s/lit.cfg": config("s"),
    "s/pass.t": "RUN: true",
    "s/fail.t": "RUN: false",
    "s/xfail.t": "XFAIL: *\nRUN: false",
    "s/sub/unsup.t": "UNSUPPORTED: true\nRUN: true",
    "s/no.t": "RUN: false",
    "s/Inputs/input.t": "RUN: true",
    "s/other.txt": "RUN: false",
    "list": "s/pass.t\ns/xfail.t\n",
    "prefix/lit.cfg": "1 / 0",
    "prefix/gpu.cfg.py": config("gpu"),
    "prefix/lit.local.cfg": "1 / 0",
    "prefix/gpu.local.cfg": "config.unsupported = True",
    "prefix/a.t": "RUN: true",
    "src/lit.cfg.py": config("top", "config.available_features.add('top')"),
    "src/a.t": "REQUIRES: site\nRUN: pwd | grep 'build$'\nRUN: echo %t | grep build/Output/a.t.tmp",
    "src/own/lit.cfg": config("own"),
    "src/own/b.t": "UNSUPPORTED: top, site\nRUN: pwd | grep 'src/own$'",
    "src/unit/lit.cfg.py": config("unit"),
    "src/unit/c.t": "REQUIRES: site && !top\nRUN: pwd | grep 'build/unit$'",
    "build/lit.site.cfg.py": SITE,
    "build/lit.cfg": "1 / 0",
    "build/unit/lit.site.cfg": SITE,
    "inner/lit.cfg": config("inner", "config.test_exec_root = os.path.dirname(__file__) + '/out'"),
    "inner/out/lit.site.cfg": "lit_config.load_config(config, os.path.abspath('inner/lit.cfg'))\n"
    "config.test_source_root = os.path.abspath('inner')",
    "inner/a.t": "RUN: true",
    "alone/lit.cfg": config("alone", "config.standalone_tests = True\nconfig.suffixes = config.excludes = []"),
    "alone/any.name": "RUN: true",
    "bare/lit.cfg": "config.name = 'bare'",
    "bare/a.t": "RUN: true",
    "env/lit.cfg": config("env", "config.available_features |= {k + '=' + v for k, v in lit_config.params.items()}"),
    "env/filtered.t": "RUN: printenv > %t\nRUN: not grep -e SECRET -e ^TERM= %t\nRUN: grep ASAN_OPTIONS=kept %t",
    "env/params.t": "REQUIRES: a=1=2 && b=\nRUN: true",
    "env/path.t": "RUN: only-here",
    "env/flaky.t": "RUN: sh -c 'test -e %t && rm %t || { touch %t; false; }'",
    "env/temp.t": "RUN: sh -c 'test \"$TMPDIR\" = /tmp'",
    "env/cover.t": "RUN: printenv | grep 'LLVM_PROFILE_FILE=cover.t-.*0.profraw'",
    "bin/only-here": "#!/bin/sh\n",
    "one/lit.cfg": config("one", SHARED_ROOT),
    "one/a.t": "RUN: true",
    "two/lit.cfg": config("two", SHARED_ROOT),
    "two/a.t": "RUN: false",
    "error/lit.cfg": config("error", "lit_config.error('bad')"),
    "error/a.t": "RUN: true",
}
SCENARIOS = """
    s                                               | 1 | FAIL:fail PASS:pass UNSUPPORTED:sub/unsup XFAIL:xfail
    s/sub/../pass.t s/Inputs/input.t s/no.t         | 0 | PASS:Inputs/input PASS:pass
    s/other.txt                                     | 2 |
    @list                                           | 0 | PASS:pass XFAIL:xfail
    prefix --config-prefix gpu                      | 0 | UNSUPPORTED:a
    build                                           | 0 | PASS:a PASS:b PASS:c
    build/a.t build/unit/c.t                        | 0 | PASS:a PASS:c
    src                                             | 0 | UNSUPPORTED:a PASS:b UNSUPPORTED:c
    inner/out                                       | 0 | PASS:a
    one two --order lexical                         | 1 | PASS:a FAIL:a
    alone                                           | 2 |
    alone/any.name                                  | 0 | PASS:any.name
    bare/a.t                                        | 1 | UNRESOLVED:a
    error                                           | 2 |
    SECRET=1 TERM= ASAN_OPTIONS=kept env/filtered.t | 0 | PASS:filtered
    env/params.t env/path.t -Da=1=2 -Db --path=@bin | 0 | PASS:params PASS:path
    env/flaky.t --max-retries-per-test 1            | 0 | FLAKYPASS:flaky
    TMPDIR=/tmp env/temp.t                          | 1 | FAIL:temp
    TMPDIR=/tmp LIT_PRESERVES_TMP=1 env/temp.t      | 0 | PASS:temp
    env/cover.t --per-test-coverage                 | 0 | PASS:cover
    s --filter 'S :: .*FAIL' --filter-out xf        | 1 | FAIL:fail
    LIT_FILTER=a LIT_FILTER_OUT=fail s              | 0 | PASS:pass
    LIT_FILTER=fail s --filter pass                 | 0 | PASS:pass
    LIT_OPTS='--filter "s :: p"' s --filter fail    | 0 | PASS:pass
    s --filter nothing                              | 2 |
    s --filter nothing --allow-empty-runs           | 0 |
    s --xfail 'fail.t;s :: pass.t'                   | 1 | XFAIL:fail XPASS:pass UNSUPPORTED:sub/unsup XFAIL:xfail
    LIT_XFAIL=xfail.t LIT_XFAIL_NOT=xfail.t @list   | 1 | PASS:pass FAIL:xfail
    @list --exclude-xfail                           | 0 | PASS:pass EXCLUDED:xfail
    s --unsupported fail.t --unsupported-not sub/unsup.t --filter-out 'xf|pa' | 0 | UNSUPPORTED:fail PASS:sub/unsup
    s --order lexical --max-tests 2 --ignore-fail   | 0 | FAIL:fail PASS:pass
    s --num-shards 2 --run-shard 2 --order lexical  | 0 | PASS:pass XFAIL:xfail
    LIT_NUM_SHARDS=9 LIT_RUN_SHARD=9 s              | 0 |
    s --num-shards 2 --run-shard 3                  | 2 |
    s/fail.t s/sub --no-execute                     | 0 | PASS:fail UNSUPPORTED:sub/unsup
"""
each_scenario = pytest.mark.parametrize(
    ("command", "status", "expected"),
    [pytest.param(*row, id=row[0]) for row in re.findall(r"(?m)^ +(.*?) +\| (\d) \| ?(.*)", SCENARIOS)],
)


def check(tool, root, command, status, expected):
    write(root, FILES)
    words = shlex.split(command.replace("=@", f"={root}/"))
    env = dict(word.split("=", 1) for word in words if re.match(r"[A-Z_]+=", word))
    done = run([tool, "-j1", *words[len(env) :]], root, env)
    lines = re.findall(r"(?m)^([A-Z]+): \w+ :: (.*?)(?:\.t)? \(\d+ of", done.stdout)
    found = [f"{code}:{name}" for code, name in sorted(lines, key=lambda line: line[1])]
    assert (done.returncode, found) == (int(status), expected.split()), done.stdout + done.stderr


@each_scenario
def test_pylit(tmp_path, command, status, expected):
    check(BIN / "pylit", tmp_path, command, status, expected)


@each_scenario
def test_lit(tmp_path, lit, command, status, expected):
    check(lit, tmp_path, command, status, expected)
