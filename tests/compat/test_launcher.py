"""Scripts that start lit: under `pylit --launcher`, and edited to call `pylit.main`."""

import re
import shlex
import sys

import pytest

from tests.compat.support import SHTEST
from tests.support import pylit, run, verdicts, write

LAUNCHER = """
    import os, sys
    here = os.path.dirname(__file__)
    sys.path.insert(0, os.path.join(here, "vendored"))
    source, site = os.path.join(here, "link/lit.cfg"), os.path.join(here, "build/lit.site.cfg")
    if __name__ == "__main__":
        from lit.main import main
        main({"config_map": {source: site}, "mode": "fast", "tool": "true", "sizes": [1, 2]})
        print("after main")
"""
TREE = {
    "my-lit": LAUNCHER,
    "vendored/lit/__init__.py": "raise ImportError('the wrong lit')",
    "vendored/filecheck/__init__.py": "raise ImportError('the wrong filecheck')",
    "build/lit.site.cfg": "config.build = os.path.dirname(__file__)\n"
    "lit_config.load_config(config, config.build + '/../src/lit.cfg')",
    "src/lit.cfg": SHTEST
    + "config.test_source_root, config.test_exec_root = os.path.dirname(__file__), config.build\n"
    + "assert lit_config.params['sizes'] == [1, 2]\n"
    + "config.substitutions += [('%' + name, lit_config.params[name]) for name in ('mode', 'tool')]",
    "src/a.test": "RUN: %tool\nRUN: echo mode is %mode | FileCheck %s\nCHECK: mode is fast\n",
}


@pytest.fixture
def root(tmp_path):
    write(tmp_path, TREE)
    (tmp_path / "link").symlink_to("src")
    return tmp_path


def test_a_test_runs_by_its_source_path_and_the_script_goes_on(root):
    done = pylit(root, "--launcher", "my-lit", "src/a.test")
    assert (done.returncode, verdicts(done.stdout)) == (0, {"a.test": "PASS"})
    assert done.stdout.endswith("after main\n") and (root / "build/Output").is_dir()


def test_a_failure_ends_the_script_and_can_be_rerun(root):
    done = pylit(root, "-Dtool=false", "--launcher=my-lit", "src")
    assert (done.returncode, verdicts(done.stdout)) == (1, {"a.test": "FAIL"}) and "after main" not in done.stdout
    again = pylit(root, *shlex.split(re.search(r"Rerun: pylit (.*)", done.stdout)[1]))
    assert verdicts(again.stdout) == {"a.test": "FAIL"}


def test_a_lane_overrides_a_parameter_and_each_gets_what_the_launcher_replaced(root):
    patch = "import lit.Test\nlit.Test.Test.isExpectedToFail = lambda test: True\nexec(open('my-lit').read())"
    write(root, {"patching": patch, "src/pylit.toml": '[lane.a]\n[lane.b]\nparams = { mode = "slow" }'})
    done = pylit(root, "--launcher", "patching", "src", "--all-lanes")
    assert verdicts(done.stdout) == {"a.test @a": "XPASS", "a.test @b": "XFAIL"}
    done = pylit(root, "--launcher", "patching", "src", "--cluster=local")
    assert done.returncode == 2 and "replaces 'lit.Test.Test.isExpectedToFail'" in done.stderr


def test_other_commands_take_a_launcher_or_say_that_they_cannot(root):
    assert pylit(root, "update", "--launcher", "my-lit", "src", "-Dmode=slow", "--write").returncode == 0
    assert "CHECK: mode is slow" in (root / "src/a.test").read_text()
    done = pylit(root, "--launcher", "my-lit", "status")
    assert done.returncode == 2 and "cannot use a launcher" in done.stderr


def test_a_directory_named_like_a_command_is_run_by_an_old_launcher(tmp_path):
    write(tmp_path, {"old": "import lit\nlit.main()", "lint/lit.cfg": SHTEST, "lint/a.test": "RUN: false"})
    assert verdicts(pylit(tmp_path, "--launcher", "old", "lint").stdout) == {"a.test": "FAIL"}


def test_an_edited_script_calls_pylit_main(root):
    light = "import pylit; assert 'pylit.cli' not in sys.modules; main = pylit.main"
    edited = LAUNCHER.replace("from lit.main import main", light).replace('"vendored"', '"none"')
    done = run([sys.executable, write(root, {"edited": edited}) / "edited", "src", "-Dtool=false"], root)
    assert (done.returncode, verdicts(done.stdout)) == (1, {"a.test": "FAIL"})


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("import os\nos.environ['NO_SUCH']", "script:2: KeyError: 'NO_SUCH'"),
        ("pass\nraise BaseException('no build')", "script:2: BaseException: no build"),
        ("pass\nraise BrokenPipeError('no server')", "script:2: BrokenPipeError: no server"),
        ("import lit\nlit.main({'config_map': {'lit.cfg': None}})", "script:2: TypeError: 'config_map' must be"),
        ("import sys\nsys.exit(0)", "script:2: the launcher exited with 0 before it called main"),
        ("import os\nos._exit(0)", "script:2: the launcher exited with 0 before it called main"),
        ("import lit.main\nlit.main.main\n", "script:2: the launcher ended without calling main"),
        ("pass\nprint 'hello'", "script:2: SyntaxError"),
        ("import os\nos.execvp('true', ['true'])", "script:2: RuntimeError: the launcher would start"),
        ("import lit.main\nlit.main.main(['a'])", "script:2: TypeError: main() takes a dictionary"),
        ("import lit.main\nlit.main.run_tests = print", "script:2: pylit cannot honour a replacement"),
        (None, "script: cannot read the launcher: No such file"),
    ],
)
def test_a_bad_launcher_is_named_with_its_line(tmp_path, script, message):
    write(tmp_path, {"script": script} if script else {})
    done = pylit(tmp_path, "--launcher", "script", ".")
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
